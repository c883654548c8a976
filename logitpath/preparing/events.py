"""Which label is the event, and which the baseline, as far as their words show."""

import re
import unicodedata

import numpy as np

from logitpath.columns.column import Column

# Labels are compared in lower case and without accents. Chinese words are found inside a label.
_EVENTS = """
    yes y true t positive pos present case cases event patient patients success bad poor malignant
    abnormal disease diseased sick ill dead died death deceased default defaulted charged
    delinquent fraud fraudulent churn churned spam tumor tumour cancer high approved accepted
    ja wahr positiv schlecht bosartig maligne krank tot verstorben hoch
    oui vrai positif mauvais malin malade decede deces cas
    si sim verdadero verdadeiro vero positivo positiva malo mau cattivo maligno caso enfermo
    muerto fallecido morto obito alto alta positief slecht tak да
    是 有 真 阳 陽 恶 惡 坏 壞 差 高 死 病例 患者 患病 异常 異常 不良 违约 違約 逾期 欺诈 流失
    复发 復發 成功 癌
""".split()  # noqa: SIM905
# Where nothing is the matter. To deny one of these, as in "not normal", is to name an event.
_SOUND = """
    control controls normal healthy benign good alive survivor paid legitimate legit genuine ham
    kontrolle gesund gutartig benigne gut lebend temoin sain benin bon vivant
    controle controllo normale sano benigno bueno bom buono vivo gezond goed
    对照 對照 正常 健康 良 好
""".split()  # noqa: SIM905
_ABSENT = """
    n false negative neg absent none never low nein falsch negativ niedrig faux negatif aucun
    falso negativo negativa ausente assente bajo baja baixo basso nee negatief нет
    否 假 阴 陰 低
""".split()  # noqa: SIM905
_DENIALS = """
    no not non without nicht kein keine ohne pas sans sin nao sem senza niet geen nie не
    未 非 无 無 不 没 沒
""".split()  # noqa: SIM905
_PREFIXES = (*_DENIALS, "un", "in", "im", "ir", "dis", "des")
# These only look like a denial, or like high and low: 低分化 is the worse tumour.
_NO_DENIAL = re.compile("非常|非洲|无锡|無錫|[高低未]分化")
# Of three or more classes, "good" and "low" are grades, which are left in their order.
_GRADES = ("good", "gut", "bon", "bueno", "bom", "buono", "goed", "好", "良")

EVENT, UNKNOWN, DENIED, BASELINE = 1, 0, -1, -2


def choose_event(column: Column, totals: np.ndarray) -> tuple[int, str]:
    """Of two labels: the event's position, and the rule that chose it."""
    if column.spelling == "number":
        return int(float(column.levels[1]) > float(column.levels[0])), "number"
    first, second = (_meaning(*labels) for labels in (column.levels, column.levels[::-1]))
    if first != second:
        return int(second > first), "meaning"
    if column.ordered:
        return 1, "order"
    return int(totals[1] <= totals[0] * (1 + 1e-9)), "rarer"


def choose_baseline(column: Column) -> tuple[int, str]:
    """Of three or more: the first that is a control or an absence, or else the very first."""
    plain = {*_SOUND, "none", "no", "never", "absent", "无", "無", "良性"}.difference(_GRADES)
    sound = re.compile("({})+(group|组|組)?".format("|".join(plain)))
    for position, label in enumerate(column.levels):
        if sound.fullmatch("".join(_words(label))) and not column.ordered:
            return position, "meaning"
    return 0, "first"


def _meaning(label: str, other: str) -> int:
    words, others = _words(label), "".join(_words(other))
    if (*words, others) == ("m", "b"):  # malignant against benign; either letter alone says little
        return EVENT
    if others and "".join(words) in [prefix + others for prefix in _PREFIXES]:
        words = ["not", *_words(other)]
    if _holds(words, _DENIALS) or "free" in words[1:]:
        if _holds(words, _EVENTS) and not _holds(words, _SOUND):
            return BASELINE
        return EVENT if _holds(words, _SOUND) else DENIED
    event = _holds(words, _EVENTS) or label.startswith((">", "≥")) or label.endswith("+")
    baseline = _holds(words, _SOUND + _ABSENT) or label.startswith(("<", "≤")) or label[-1] == "-"
    # "Good patient" and 癌旁正常 hold both kinds of word, and the baseline's is the telling one.
    return BASELINE if baseline else EVENT if event else UNKNOWN


def _words(label: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _NO_DENIAL.sub("", label))
    letters = unicodedata.normalize("NFKD", spaced.casefold())
    return re.findall(r"[^\W\d_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def _holds(words: list[str], known: list[str]) -> bool:
    return any(k == word or (k >= "一" and k in word) for word in words for k in known)
