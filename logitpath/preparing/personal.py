"""Columns that tell who a row is: names, contact details, identity and record numbers.

They predict nothing about anyone new, and as levels they would carry people into every output.
"""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

# Why a column is left out. A recurring one may be the key that `prepare.group` needs.
IDENTIFIER, RECURRING = "identifier", "recurring"
FEW = 10  # different values; so few are a flag or a kind, as in phone: yes, no
RECURS = 1.2  # rows for each value, beyond the odd namesake
LOOKED_AT = 1000

# These are matched against a column's name as `spaced` writes it. Compiling them takes
# 7 ms, so that is left to their first use.
_PERSON = (
    "patient|pat|pt|customer|cust|client|user|member|employee|staff|student|pupil|borrower|"
    "applicant|person|participant|respondent|subject|passenger|holder|cardholder|owner|contact|"
    "doctor|physician|surgeon|nurse|teacher|driver|mother|father|spouse|child|guarantor"
)
_NAME_PART = (
    r"\b((first|last|given|family|middle|maiden|sur|fore|nick|f|l) ?name|(vor|nach|familien)name|"
    r"prenom|prénom|apellidos?|cognome|sobrenome|(voor|achter)naam)$|^[姓名]$|姓氏"
)
_FULL_NAME = rf"\b({_PERSON}|full|real|legal)( s)? ?name$|姓名|(患者|病人|客户|用户)名"
_KEY = (
    r"\b(id|uuid|guid|[cpu]id|ssn|mrn|iban|dni|cpf|passport|seqn)( ?(no|nr|num|number))?$"
    rf"|^id\b|({_PERSON}|row|record|case|account|loan|order)id$"
    r"|(kunden|patienten|konto|fall|personal|versicherten) ?(nr|nummer)$"
    r"|[编編序学學工卡账帳单單证證][号號]|身份[证證]|护照|(住院|病案|病[历歷例]|[门門][诊診]|就诊|登记|"
    r"档案|客户|会员|社保|医保|合同|流水|标本)[号號]"
)
# The number of a customer, or else a number of customers.
_NUMBERED = (
    rf"\b({_PERSON}|record|case|chart|account|acct|card|policy|hospital|admission|nhs|loan|"
    r"licen[cs]e|insurance|identity|social security) ?(no|nr|num|number)$"
    r"|^(patient|subject|participant|respondent|person|customer|client|account)$"
)
_CONTACT = (
    r"\b(e ?mail|(tele|cell ?|mobile ?)?phone|mobile|cell|tel|fax|telefon|telefono|teléfono|"
    r"téléphone|handy|celular|courriel|correo)( ?(no|nr|num|number|nummer|address))?( \d)?$"
    r"|(手机|手機|电话|電話|邮箱|郵箱|邮件|微信|qq)(号码?|號碼?|地址)?$|联系方式"
)
_MAYBE_PERSON = (
    rf"^(names?|nom|nombre|nome|naam|login|{_PERSON})$|\b(address|adresse|street)( \d)?$"
    "|^(名字|患者|病人|客户|借款人|联系人|医生)$|[地住]址$"
)

_DETAIL = (
    r"[^@\s]+@[^@\s]+\.[^@\s\d]{2,}>?"  # an email address
    r"|\+[1-9]([ ()-]{0,2}\d){8,14}|(1[ .-])?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # phones
    r"|1[3-9]\d([ -]\d{4}[ -]|\*{4})\d{4}|0\d{1,4}[ /-]\d{3,4} ?\d{3,4}|0\d([ .]\d\d){4}"
    r"|\d{3}-\d\d-\d{4}|\d{6}((19|20)\d\d[01]\d[0-3]\d|\*{8})\d{3}[\dXx]"  # identity numbers
    r"|(?!\d+(\.\d{3})+$)(\d{1,3}\.){3}\d{1,3}"  # an IP address, unless it may be an amount
    r"|(\d{4}[ -]){3}\d{4}|[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7} ?[A-Z\d]{0,3}"  # cards and accounts
)
_LONG_NUMBER = r"\d{9,15}"
_CHINESE_NAME = (
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任"
    "卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万钱戴严莫孔"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮葉蘇呂盧鍾賴洪][一-鿿*]{0,1}(?![省市县区镇村州路店行院科])[一-鿿*]"
)
_COMMON_NAMES = frozenset(
    """
    james john robert michael william david richard joseph thomas charles christopher daniel
    matthew anthony mark steven paul andrew joshua kevin brian george jason ryan eric peter mary
    patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy sandra ashley
    emily michelle amanda melissa laura emma anna maria marie ana julia sophie jean pierre hans
    jose juan carlos luis antonio marco giuseppe mohammed ahmed ali smith johnson williams brown
    jones garcia miller davis rodriguez martinez wilson anderson taylor moore martin lee müller
    schmidt rossi silva wang li zhang liu chen kim nguyen singh kumar patel mr mrs ms miss dr
    """.split()  # noqa: SIM905
)


def spaced(name: str) -> str:
    """CustomerID, customer_id and "Customer ID (new)" are all "customer id"."""
    bare = re.sub(r"(?<=\w)\s*[(（].*[)）]$", "", name).replace("#", " no")
    parted = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", bare)
    return " ".join(re.findall(r"[^\W_]+", parted.lower()))


def identifying(name: str, words: Counter[str]) -> str | None:
    """Why a column of text is left out, if its name or its words show that it identifies."""
    name, filled = spaced(name), sorted(word for word in words if word)
    sample = filled[:: len(filled) // LOOKED_AT + 1]
    many = len(filled) > FEW
    if re.search(_NAME_PART, name):
        return IDENTIFIER if len(filled) > 2 else None  # strangers share these
    # Counts, as of the emails sent or the patients seen, may go by the same names.
    unlike_counts = _share(r"[-+]?\d{0,5}([.,]\d+)*", sample) < 0.5
    doubtful = _CONTACT, _MAYBE_PERSON, _NUMBERED
    if (
        (re.search(_FULL_NAME, name) and len(filled) > 2)
        or (many and re.search(_KEY, name))
        or (many and unlike_counts and any(re.search(p, name) for p in doubtful))
        or (re.search(_CONTACT, name) and _share(_LONG_NUMBER, sample) >= 0.5)
        or _share(_DETAIL, sample) >= 0.5
        or (many and _are_names(sample))
    ):
        # The commonest word may stand for "not given".
        return keyed(np.sort([words[word] for word in filled])[: -1 if many else None])
    return None


def may_identify(name: str) -> bool:
    name = spaced(name)
    return any(re.search(pattern, name) for pattern in (_KEY, _NUMBERED, _CONTACT))


def identifying_numbers(name: str, values: np.ndarray) -> bool:
    """Given some of a column's different values, in order, which are all whole."""
    name, many = spaced(name), len(values) > FEW
    if re.search(_KEY, name):
        return many or values[0] >= 1e5
    if re.search(_NUMBERED, name):
        unbroken = len(values) > 2 * FEW and 0 < values[0] == values[-1] - len(values) + 1
        return unbroken or values[0] >= 1000
    if re.search(_CONTACT, name):
        return bool(np.median(values) >= 1e6)
    # Amounts of nine digits or more are round, or else differ in length.
    return many and values[0] >= 1e8 and (values % 100 > 0).mean() > 0.8


def keyed(counts: np.ndarray) -> str:
    """The reason to leave out an identifier whose values have so many rows each."""
    return RECURRING if counts.mean() >= RECURS else IDENTIFIER


def _share(pattern: str, words: Collection[str]) -> float:
    return sum(bool(re.fullmatch(pattern, word)) for word in words) / max(len(words), 1)


def _are_names(words: list[str]) -> bool:
    parts = [re.findall(r"[^\W\d_]+", word.lower()) for word in words]
    known = [_COMMON_NAMES.intersection(each) for each in parts if 2 <= len(each) <= 5]
    # Several different ones, unlike the branches of one firm.
    western = sum(map(bool, known)) >= len(words) / 4 and len(set().union(*known)) >= 4
    chinese = _share(_CHINESE_NAME, words) >= 0.7 and len({word[0] for word in words}) >= 4
    return western or chinese
