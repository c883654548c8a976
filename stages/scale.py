"""Learn from the training rows how columns become terms, and each term's mean and scale."""

from logitpath.rows.prepared import Prepared
from logitpath.stage import stage
from logitpath.terms.encoding import CategoryRule, learn_encoding


def main() -> None:
    with stage("scale") as (params, record):
        prepared = Prepared.load()
        encoding = learn_encoding(prepared.schema, prepared.training(), params.scale.method)
        encoding.save()

        order = encoding.order
        record.log_metrics({"terms": len(order)})
        record.facts["references"] = {
            rule.column.name: rule.reference
            for rule in encoding.rules
            if isinstance(rule, CategoryRule)
        }
        record.log_table(
            "scaling",
            {
                "term": [encoding.terms[index].name for index in order],
                "mean": encoding.mean[order],
                "scale": encoding.scale[order],
            },
        )


if __name__ == "__main__":
    main()
