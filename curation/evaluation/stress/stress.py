"""All that `mme-emotion stress` does, as a function."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import InputError, counted, some
from curation.core.io.outputs import OutputFile
from curation.core.options import with_keywords
from curation.core.plugins import PluginFiles, load_files
from curation.core.progress import say
from curation.evaluation.options import ShowingOptions, TaskOptions
from curation.evaluation.run.questions import MODALITIES, prepare
from curation.evaluation.stress.analysis import Analysis
from curation.evaluation.stress.experiment import Experiment
from curation.evaluation.stress.options import ITEMS, ITEMS_AT_ENDPOINT, StressOptions
from curation.evaluation.stress.page import stress_page
from curation.evaluation.stress.plan import trials_of
from curation.evaluation.stress.result import StressResult
from curation.evaluation.stress.subjects import AskedModel, Subject, TrainedProbe
from curation.measures.clients.options import ModelOptions
from curation.release.channel_needs import FORMAT
from curation.release.reader import Release


@with_keywords
def stress_model(
    release: str | Path,
    *,
    asking: ModelOptions,
    chosen: TaskOptions,
    plan: StressOptions,
    shown: ShowingOptions,
    out: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> StressResult:
    """Find out what a model relies on, what shakes it and whom it fails, as `mme-emotion stress --json` prints it.

    Name the model with `endpoint`, `local` or `function`, or a probe with `encoders` or `cues`. By default a model is
    given the picture, the sound and the transcript, so that each can be tested.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        out: Also write the result here as JSON, and its page beside it.
        force: Replace those files even if they hold something else.
        plugins: Files of plug-ins to load first.

    Raises:
        InputError: The release or an option is wrong, or `out` holds something that would be lost.
        MachineError: The model cannot be reached or loaded, or fails on item after item.
    """
    load_files(plugins)
    trials, files = trials_of(plan.conditions), _outputs(out, force)
    opened = Release.open(release)
    pool = opened.select(chosen.split, chosen.tasks)
    names = pool["task"].unique(maintain_order=True).to_list()
    limit = plan.limit or (ITEMS_AT_ENDPOINT if asking.endpoint else ITEMS)
    with TemporaryDirectory() as scratch:
        if plan.encoders or plan.cues:
            subject, skipped = _probe(opened, asking, chosen, plan, Path(scratch))
        else:
            subject, skipped = _model(opened, pool, asking, shown), {}
        pool = pool.filter(pl.col("withheld").is_null(), ~pl.col("task").is_in(list(skipped)))
        withheld = "this edition withholds its items; `mme-emotion hydrate` restores them"
        skipped = {name: skipped.get(name, withheld) for name in names if name not in pool["task"]}
        if pool.is_empty():
            raise InputError(f"No task can be stressed. {some(f'{name}: {why}' for name, why in skipped.items())}.")
        experiments = {
            name: Experiment(opened, own, limit, subject, plan, Path(scratch))
            for (name,), own in pool.partition_by("task", as_dict=True).items()
        }
        requests = sum(experiment.most_requests(trials) for experiment in experiments.values())
        items = counted(sum(len(experiment.items) for experiment in experiments.values()), "item")
        say(f"At most {counted(requests, 'request')}, for {items}. A stored reply is not asked for again.")
        for experiment in experiments.values():
            experiment.run(trials)

        analyses = {name: Analysis(experiment, trials) for name, experiment in experiments.items()}
        gap_tests = sum(len(analysis.comparisons) for analysis in analyses.values())
        result = StressResult(
            format=FORMAT,
            command="stress",
            model=subject.about["model"],
            run=subject.about,
            release=opened.info.identity,
            split=chosen.split,
            seed=plan.seed,
            usage=subject.usage,
            page=str(files[1].path) if files else None,
            skipped=skipped,
            tasks={name: analysis.result(gap_tests) for name, analysis in analyses.items()},
        )
        if files:
            files[0].write_json(result)
            files[1].write_text(stress_page(result, analyses))
    return result


def _outputs(out: str | Path | None, force: bool) -> list[OutputFile]:
    """The result's file and the page's, checked before any request is paid for."""
    if not out:
        return []
    path = Path(out)
    if path.suffix.lower() == ".html":
        raise InputError(f"--out {out}: the result is JSON, and the page is written beside it. Name {path.stem}.json.")
    files = [OutputFile(own, "stress", force=force) for own in (path, path.with_suffix(".html"))]
    for file in files:
        file.check()
    return files


def _model(release: Release, items: pl.DataFrame, asking: ModelOptions, shown: ShowingOptions) -> Subject:
    if not (asking.endpoint or asking.local or asking.function):
        raise InputError("Say what to stress, with one of --endpoint, --local, --function, --encoder and --cue.")
    if shown.modalities is None and asking.function is None:
        shown = shown.model_copy(update={"modalities": MODALITIES})
    return AskedModel(*prepare(release, items, asking, shown))


def _probe(
    release: Release, asking: ModelOptions, chosen: TaskOptions, options: StressOptions, scratch: Path
) -> tuple[Subject, dict[str, str]]:
    from curation.evaluation.probe.fitted import FittedProbe  # needs the `build` extra

    if asking.endpoint or asking.local or asking.function:
        raise InputError("--encoder and --cue make a probe. Leave out --endpoint, --local and --function.")
    probe = FittedProbe.fit(
        release,
        encoders=options.encoders,
        cues=options.cues,
        split=chosen.split,
        tasks=chosen.tasks,
        cache=Cache(asking.cache),
        workers=options.workers,
    )
    return TrainedProbe(probe, scratch), dict(probe.skipped)
