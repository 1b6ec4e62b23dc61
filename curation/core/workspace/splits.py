"""A manifest's `splits`: shares, named speakers or folds."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from curation.core.io.yaml_files import Label, Section

Split = Literal["train", "validation", "test"]
FoldColumn = Literal["corpus", "language"]
_NamedFolds = Literal["each", "official", FoldColumn]
_MOST_FOLDS = 100
_EXAMPLES = "shares such as {train: 0.8, test: 0.2}, speakers such as {test: [ann, bo]}, or {folds: 5}"


def _no_bare_name(value: Any) -> Any:
    if isinstance(value, str) and value[:1].isalpha():
        raise ValueError(f"write a share such as 0.2, or speakers in brackets: [{value}]")
    return value


_ShareOrSpeakers = Annotated[
    Annotated[float, Field(ge=0), Tag("share")] | Annotated[list[Label], Field(min_length=1), Tag("speakers")],
    Discriminator(lambda value: "speakers" if isinstance(value, list) else "share"),
    BeforeValidator(_no_bare_name),
]


def _folds(value: Any) -> Any:
    value = value.lower() if isinstance(value, str) else value
    if value in (None, *get_args(_NamedFolds)) or (isinstance(value, int) and 2 <= value <= _MOST_FOLDS):
        return value
    raise ValueError(
        f"write a number of folds from 2 to {_MOST_FOLDS}, `each` for a fold for each group, `corpus`, `language` "
        "or `official`"
    )


class Splits(Section):
    train: _ShareOrSpeakers | None = None
    """A share, or a list of speakers."""
    validation: _ShareOrSpeakers | None = None
    """A share, or a list of speakers."""
    test: _ShareOrSpeakers | None = None
    """A share, or a list of speakers."""
    folds: Annotated[int | _NamedFolds | None, BeforeValidator(_folds)] = None
    """A number from 2 to 100, `each` for a fold for each group, `corpus`, `language` or `official`."""

    @property
    def fold_by(self) -> str | None:
        """The column each of whose values is a fold, if there is one."""
        return str(self.folds) if self.folds in get_args(FoldColumn) else None

    @property
    def speakers(self) -> dict[str, list[str]]:
        """Of each split that names them."""
        return {split: value for split, value in self if isinstance(value, list)}

    @property
    def shares(self) -> dict[str, float]:
        """Of all groups without a named speaker. Where speakers are named and no share is, these are for training."""
        given = {split: value for split, value in self if isinstance(value, float) and value}
        return {"train": 1.0} if self.speakers and not given and self.train is None else given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        sides = [split for split in get_args(Split) if getattr(self, split) is not None]
        if self.folds and sides:
            raise ValueError(f"with `folds`, each item is tested once and trains the other folds. Remove `{sides[0]}`")
        if not self.folds and not sides:
            raise ValueError(f"write {_EXAMPLES}")
        total = sum(self.shares.values())
        if not self.folds and (total or not self.speakers) and not math.isclose(total, 1, abs_tol=1e-6):
            whom = ": they divide the speakers who are not named" if self.speakers else ""
            raise ValueError(f"the shares add up to {total:g}. Make them add up to 1{whom}")
        named = [speaker for speakers in self.speakers.values() for speaker in set(speakers)]
        if len(set(named)) < len(named):
            raise ValueError(f"the speaker '{max(sorted(named), key=named.count)}' is in two splits. Keep one")
        return self


def _official(value: Any) -> Any:
    if isinstance(value, str) and value.lower() != "official":
        raise ValueError(f"write `official`, {_EXAMPLES}")
    return None if isinstance(value, str) else value


# None stands for the corpus's official split.
SplitsOrOfficial = Annotated[Splits | None, BeforeValidator(_official)]
ALL_TEST = Splits(test=1.0)


def is_official(splits: Splits | None) -> bool:
    return splits is None or splits.folds == "official"


def check_folds(of_sources: Iterable[Splits | None]) -> None:
    """A model is trained once for each fold of a task, so its sources must have the same folds."""
    ways = {splits and splits.folds for splits in of_sources}
    if len(ways) > 1 and (ways & {None, "each", *get_args(FoldColumn)} or len(ways - {"official"}) > 1):
        raise ValueError("give all sources of a task the same `folds`. Only `official` can stand beside a number")
