import numpy as np
import pytest

from logitpath.columns.column import Column
from logitpath.preparing.events import choose_baseline, choose_event

PAIRS = """
阴性/阳性; 未复发/复发; 非流失/流失; 良性/恶性; 对照组/病例组; 正常/不正常; 否/是; 无/有
好客户/坏客户; 存活/死亡
不合格/合格; 正常/心功能不全; 未死亡/死亡; 陰性/陽性; 癌旁正常/肿瘤; 良好/不良; 无效/有效
control/case; NEIN/JA; not fire/fire; good/bad; Good/Poor; benign/malignant; B/M; N/Y
Non/Oui; No/Sí
Não/Sim; nee/ja; gesund/krank; négatif/positif; tested_negative/tested_positive; ham/spam
no-recurrence-events/recurrence-events; normal/abnormal; normal/not normal; healthy/unhealthy
Survivor/Non-survivor; survived/died; nonsmoker/smoker; Nichtraucher/Raucher; notckd/ckd
NoShow/Show; dissatisfied/satisfied; Fully Paid/Charged Off; <=50K/>50K; ER-/ER+; Absent/Present
control/non-alcoholic steatosis; disease-free/relapse; 2=no/1=yes; low risk/high risk; нет/да
"""


@pytest.mark.parametrize("line", PAIRS.strip().splitlines())
def test_the_event_is_chosen_by_meaning_whatever_the_order_and_the_counts(line):
    for pair in line.split("; "):
        event = pair.split("/")[1]
        for labels in (pair.split("/"), pair.split("/")[::-1]):
            totals = np.array([9 if label == event else 1 for label in labels])
            found = choose_event(Column("y", "category", labels), totals)
            assert found == (labels.index(event), "meaning"), pair


@pytest.mark.parametrize("labels", [["F", "M"], ["亚洲", "非洲"], ["north", "notch"]])
def test_labels_that_show_nothing_give_the_rarer(labels):
    column = Column("y", "category", labels)
    assert choose_event(column, np.array([1, 9])) == (0, "rarer")
    assert choose_event(column, np.array([9, 1])) == (1, "rarer")


@pytest.mark.parametrize(
    ("labels", "baseline"),
    [
        (["AD", "Control", "MCI"], "Control"),
        (["乙肝", "健康对照组", "肝癌"], "健康对照组"),
        (["aspirin", "none", "warfarin"], "none"),
        (["bad", "good", "great"], "bad"),
        (["academic", "general", "vocation"], "academic"),
    ],
)
def test_the_baseline_of_three(labels, baseline):
    assert labels[choose_baseline(Column("y", "category", labels))[0]] == baseline


def test_the_choice_and_its_rule_are_recorded(run, table):
    def chosen(labels, **settings):
        facts = run(table | {"y": labels * 50, "n": [9, 1, 2, 1] * 50}, **settings).record.facts
        return facts["positive"], facts["classes_why"]

    assert chosen(["阴性", "阳性", "阳性", "阳性"]) == ("阳性", "meaning")
    assert chosen([2, 10, 10, 10]) == ("10", "number")
    assert chosen(list("ABBB")) == chosen(list("ABBB"), positive="a") == ("A", "rarer")
    assert chosen(list("ABBB"), weight="n", weight_kind="counts") == ("B", "rarer")
    assert chosen(list("ABBB"), columns={"y": {"levels": ["A", "B"]}}) == ("B", "order")
    assert chosen(["mild", "severe", "severe", "severe"]) == ("severe", "order")
    assert chosen(["高分化", "低分化", "低分化", "低分化"]) == ("低分化", "order")
    assert chosen(list("ABBB"), positive="B") == ("B", "set")
    assert chosen(list("ABBB"), reference={"Y": "A"}) == ("B", "set")
