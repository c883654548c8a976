from tests.tables import as_csv, run, table

__all__ = ["as_csv", "run", "table"]
