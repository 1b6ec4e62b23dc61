"""What editions of version 0.3.0 named, later ones give by its place."""

from curation.core import tables
from curation.core.digests import digest
from curation.core.workspace.settings import AgreementSettings
from curation.release.hydrate.earlier_editions import in_current_form
from curation.release.info import ReleaseInfo
from curation.release.raters import recorded_rules


def test_dropped_turns_and_digests_of_raters_are_found_in_the_readers_copy():
    hidden = {"exclude_raters": [digest("rater", "bo")[:12]], "reserve_raters": [digest("rater", "s/cy")[:12]]}
    settings = {"agreement": AgreementSettings().model_dump() | hidden}
    info = ReleaseInfo.of({}, benchmark="b", sources={}, settings=settings, withdrawn={"s": ["two"]})
    spans = tables.SPANS.of([{"source": "s", "clip_id": "three", "context": [{"clip_id": "one"}, {"clip_id": "two"}]}])
    votes = tables.VOTES.of({"rater": name, "value": "sad"} for name in ("cy", "ann", "bo"))
    current = in_current_form(info, "s", spans, votes)
    assert current.redactions == {"s": {"three": {"lost_turns": [1], "lost_notes": False}}}
    rules = recorded_rules(current, "s", votes)
    assert (rules.exclude_raters, rules.reserve_raters) == (["bo"], ["cy"])
