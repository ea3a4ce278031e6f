"""Which of a product's SKUs a code and options name. Files, the API, merging and restoring all match here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shelfgate.model.document import Sku
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.source import Fields

Options = tuple[tuple[str, str], ...]
Identity = tuple[str | None, Options]  # a folded code and folded options


class SkuName(NamedTuple):
    """What a row or a patch says to identify a SKU."""

    code: str | None
    options: Options | None  # None: it does not say; (): the SKU has none
    options_identify: bool = False  # its source tells variants apart by all their options, so a code may change
    code_identifies: bool = True  # the code alone may find a SKU whose options have changed

    @classmethod
    def of(cls, fields: Fields) -> "SkuName":
        return cls(fields.get("code"), tuple(map(tuple, fields.get("options") or ())) or None)

    @property
    def identity(self) -> Identity:
        return fold(self.code) if self.code else None, fold_options(self.options or ())


class Match(NamedTuple):
    identity: Identity
    candidates: Sequence[Sku]  # none for a new SKU; several if the name is ambiguous
    fields: Fields  # the code and options to write: all for a new SKU, else those that change

    @property
    def sku(self) -> Sku | None:
        return self.candidates[0] if len(self.candidates) == 1 else None


def match_skus(names: Sequence[SkuName], skus: Sequence[Sku], taken: Iterable[int | None] = ()) -> list[Match]:
    """Match each name. `taken` are the ids of SKUs that are addressed by id, which no name may rename.

    A name first finds the SKUs that agree with all that it says. If there are none, it may be a SKU under a new
    code or new options, provided that no other name finds that SKU.
    """
    index = _SkuIndex(skus)
    identities = [name.identity for name in names]
    agreeing = [index.agreeing(name, identity) for name, identity in zip(names, identities, strict=True)]
    claimed = {*taken, *(candidates[0].id for candidates in agreeing if len(candidates) == 1)}
    uses = Counter(code for code, _ in identities)
    matches = []
    for name, identity, candidates in zip(names, identities, agreeing, strict=True):
        if candidates:
            matches.append(Match(identity, candidates, {}))
        elif (sku := index.renamed(name, identity, uses[identity[0]] == 1)) and sku.id not in claimed:
            claimed.add(sku.id)
            matches.append(Match(identity, [sku], renaming(name, sku)))
        else:
            options = [list(pair) for pair in name.options or ()]
            matches.append(Match(identity, [], {"code": name.code, "options": options}))
    return matches


def pair_new_skus(new: Mapping[int, Fields], skus: Sequence[Sku]) -> dict[int, tuple[Sku, Fields]]:
    """By the id of each new SKU that repeats one of `skus`: that SKU, and the code and options that change in it."""
    names = {new_id: SkuName.of(fields) for new_id, fields in new.items()}
    matches = zip(names, match_skus(list(names.values()), skus), strict=True)
    # If two new SKUs match the same live one, the one that names more options is paired with it.
    ordered = sorted(matches, key=lambda pair: len(names[pair[0]].options or ()))
    owners = {match.sku.id: (new_id, (match.sku, match.fields)) for new_id, match in ordered if match.sku}
    return dict(owners.values())


def renaming(name: SkuName, sku: Sku) -> Fields:
    """The code and options that change if `sku` takes this name. Options that the name leaves out stay."""
    fields: Fields = {"code": name.code} if name.code and fold(name.code) != fold(sku.code or "") else {}
    if name.options is None or not (name.options or name.options_identify):
        return fields
    pairs = name.options if name.options_identify else (*sku.options, *name.options)
    options = {fold(option): [option, value] for option, value in pairs}
    if fold_options(options.values()) != fold_options(sku.options):
        fields["options"] = list(options.values())
    return fields


class _SkuIndex:
    def __init__(self, skus: Sequence[Sku]) -> None:
        self._skus = skus
        self._options = {sku.id: fold_options(sku.options) for sku in skus}
        self._by_code: dict[str | None, list[Sku]] = defaultdict(list)
        self._by_options: dict[Options, list[Sku]] = defaultdict(list)
        for sku in skus:
            self._by_code[fold(sku.code) if sku.code else None].append(sku)
            self._by_options[self._options[sku.id]].append(sku)

    def agreeing(self, name: SkuName, identity: Identity) -> list[Sku]:
        """The SKUs with the name's code and exactly its options, or else with at least its options."""
        code, options = identity
        candidates = self._by_code[code] if code else self._skus
        if name.options is not None:
            exact = [s for s in candidates if self._options[s.id] == options] if code else self._by_options[options]
            if exact or name.options_identify:
                return exact if code else [sku for sku in exact if not sku.code] or exact
        return [sku for sku in candidates if set(options) <= set(self._options[sku.id])]

    def renamed(self, name: SkuName, identity: Identity, is_code_unique: bool) -> Sku | None:
        """The one SKU that has the name's options and may take its code, or else the one that has its code."""
        code, options = identity
        same_options = self._by_options[options]
        options_decide = name.options_identify and name.options is not None
        if len(same_options) == 1 and (options_decide or not same_options[0].code):
            return same_options[0]
        if code and name.code_identifies and is_code_unique and len(self._by_code[code]) == 1:
            return self._by_code[code][0]
        return None
