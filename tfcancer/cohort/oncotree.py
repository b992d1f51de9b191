"""OncoTree, and the other vocabularies in which studies name a tumour's type.

The meaning of a label is the set of OncoTree codes that a tumour so labelled may have. Labels of different
vocabularies, and of different coarseness, can then be compared as sets.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfcancer.cohort.taxonomy import OTHER, tumour_types

DATA = Path(__file__).parent / "data"
# These codes, with their descendants, say nothing of where a tumour arose.
UNINFORMATIVE = ("CUP", "MIXED", "AIS", "MT")
# Spellings that make no difference to a name, and the words that it can do without.
SAME_WORDS = {"tumour": "tumor", "carcinoma": "cancer", "oe": "e", "ae": "e"}
FILLER_WORDS = {"of", "the", "nos", "s"}

Meaning = frozenset[str]
Vocabulary = dict[str, Meaning]


class Node(NamedTuple):
    """A row of OncoTree. A tissue has no parent, and `main_type` is cBioPortal's CANCER_TYPE."""

    code: str
    parent: str
    retired_codes: str
    main_type: str
    name: str


def meanings(labels: Iterable[str], is_oncotree: bool = False) -> dict[str, Meaning]:
    """What the labels of one column mean.

    Vocabularies disagree on a few labels: TGCT is a germ cell tumour in TCGA and a giant cell tumour in OncoTree. So
    a vocabulary that has all of the column's labels is asked first.

    Args:
        labels: Codes or names, in any case.
        is_oncotree: Whether the column is known to be OncoTree's.

    Returns:
        The OncoTree codes that each label allows. Labels that are not understood, or say nothing, are left out.
    """
    keys = {label: _key(label) for label in labels}
    known = {key for key in keys.values() if any(key in vocabulary for vocabulary in _vocabularies().values())}
    ranked = sorted(_vocabularies().values(), key=lambda vocabulary: not known <= vocabulary.keys())
    if is_oncotree:
        ranked.insert(0, _vocabularies()["OncoTree"])
    uninformative = _union(_subtree(code) for code in UNINFORMATIVE)
    found = {label: _look_up(label, ranked) - uninformative for label in keys}
    return {label: meaning for label, meaning in found.items() if meaning}


def _look_up(label: str, vocabularies: list[Vocabulary]) -> Meaning:
    # OncoTree's site shows a type as "Lung Adenocarcinoma (LUAD)".
    for spelling in (label, *re.findall(r"\(([A-Z0-9_/]+)\)\s*$", label)):
        key = _key(spelling)
        for vocabulary in vocabularies:
            if key in vocabulary:
                return vocabulary[key]
    return _loose_names().get(_loose_key(label), frozenset())


def _key(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label.lower()))


def _loose_key(label: str) -> str:
    """The same for a name in British or American spelling, singular or plural, with its words in any order."""
    key = _key(label)
    for word, same in SAME_WORDS.items():
        key = key.replace(word, same)
    # Short words may be codes, in which a final S is no plural.
    words = {word.removesuffix("s") if len(word) > 5 else word for word in key.split()}
    return " ".join(sorted(words - FILLER_WORDS))


@cache
def _loose_names() -> Vocabulary:
    spellings = (item for vocabulary in _vocabularies().values() for item in vocabulary.items())
    return _merged((_loose_key(key), meaning) for key, meaning in spellings)


@cache
def _vocabularies() -> dict[str, Vocabulary]:
    """Each vocabulary's meanings by `_key`. Where nothing else decides, the first vocabulary with a label wins."""
    spellings: dict[str, list[tuple[str, Meaning]]] = defaultdict(list)
    for one in tumour_types().values():
        spellings["types"] += [(one.code, _type_meaning(one.code)), (one.name, _type_meaning(one.code))]
        spellings["groups"].append((one.group, _type_meaning(one.code)))
    spellings["types"].append((OTHER, frozenset([OTHER])))
    for row in _rows("spellings.tsv"):
        if row["vocabulary"] != "broader":
            spellings[row["vocabulary"]] += [(label, _listed(row["means"])) for label in row["labels"].split("|")]

    for node in _tree().values():
        meaning = _node_meaning(node.code)
        retired = [code for code in node.retired_codes.split() if code not in _tree()]
        spellings["OncoTree"] += [(label, meaning) for label in (node.code, node.name, *retired)]
    for main_type, codes in _merged((node.main_type, frozenset([node.code])) for node in _tree().values()).items():
        # "Lung Cancer" is the main type of the tissue alone, and means all that is in it.
        only_tissues = not any(_tree()[code].parent for code in codes)
        spellings["OncoTree"].append((main_type, _union(map(_node_meaning, codes)) if only_tissues else codes))
    return {
        name: _merged((_key(label), meaning) for label, meaning in pairs if label) for name, pairs in spellings.items()
    }


def _listed(codes: str) -> Meaning:
    return _union(_type_meaning(code) if code in tumour_types() else _node_meaning(code) for code in codes.split())


@cache
def _type_meaning(type_code: str) -> Meaning:
    return frozenset(code for code in _tree() if _type_of(code) == type_code)


@cache
def _node_meaning(code: str) -> Meaning:
    if code == OTHER:
        return frozenset([OTHER])
    if own_type := _type_of(code):
        # Another type may lie inside this one, as carcinosarcoma does in endometrial carcinoma. It is not meant.
        return _subtree(code) & _type_meaning(own_type)
    broader = [
        row["means"] for row in _rows("spellings.tsv") if row["vocabulary"] == "broader" and row["labels"] == code
    ]
    return _subtree(code) | _union(map(_listed, broader))


@cache
def _type_of(code: str) -> str | None:
    """The packaged type that lists the code, or else its nearest listed ancestor."""
    listed = [one.code for one in tumour_types().values() if code in one.oncotree]
    return listed[0] if listed else _type_of(parent) if (parent := _tree()[code].parent) else None


@cache
def _subtree(code: str) -> Meaning:
    return frozenset([code]) | _union(map(_subtree, _children().get(code, ())))


@cache
def _children() -> dict[str, Meaning]:
    return _merged((node.parent, frozenset([node.code])) for node in _tree().values())


@cache
def _tree() -> dict[str, Node]:
    """OncoTree by code. Codes that it has dropped, and that a packaged type lists, lie beside that type's others."""
    tree = {row["code"]: Node(**row) for row in _rows("oncotree.tsv")}
    for one in tumour_types().values():
        current = tree[next(code for code in one.oncotree if code in tree)]
        for code in one.oncotree:
            tree.setdefault(code, Node(code, current.parent, "", current.main_type, ""))
    return tree


@cache
def _rows(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"))


def _union(sets: Iterable[Meaning]) -> Meaning:
    return frozenset[str]().union(*sets)


def _merged(pairs: Iterable[tuple[str, Meaning]]) -> dict[str, Meaning]:
    """A name that several codes share means any of them."""
    merged: dict[str, Meaning] = {}
    for key, meaning in pairs:
        merged[key] = merged.get(key, frozenset()) | meaning
    return merged
