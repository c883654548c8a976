"""A file's format, told from its first bytes."""

import re

from logitpath.errors import UserError

READ = {
    "Parquet": rb"PAR1[\x15\x19]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[f-s][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
NOT_READ = {
    "JSON": rb'\s*(\{\s*"|\[\s*[\[{])',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "a Word document": rb"(?s)PK\x03\x04.*word/(_rels/)?document\.xml",
    "PDF": rb"%PDF",
    "R data": rb"RD[ABX][23]\n|X\n\0\0\0",
    "Arrow or Feather": rb"ARROW1|FEA1",
    "a database": rb"SQLite format 3|.{8}DUCK.\0|\0\x01\0\0Standard ",
    "MATLAB or HDF5": rb"MATLAB \d\.\d MAT|\x89HDF",
    "a pickle or NumPy array": rb"\x80[\x02-\x05]|\x93NUMPY",
    "ORC or Avro": rb"ORC[\0-\x08\n\x11]..?[\0-\x08]|Obj\x01",
    "a 7z, RAR or tar archive": rb"7z\xbc\xaf|Rar!\x1a|(?s:.{256})\0ustar",
    "an image": rb"\x89PNG|\xff\xd8\xff",
}


def format_of(head: bytes) -> str:
    head = head.removeprefix("\ufeff".encode())
    name = next((name for name, start in (NOT_READ | READ).items() if re.match(start, head)), "")
    if name in NOT_READ:
        raise UserError(f"The file is {name}, which is not read. Save the table as CSV or Parquet.")
    return name or "text"
