"""One run: bring some recordings' results up to date, and then their folder's views."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from tqdm.auto import tqdm

from vtlib.io.netcdf import PLACE_ATTRS, set_place
from vtlib.pipeline import views, workers
from vtlib.pipeline.folder import result_names
from vtlib.pipeline.jobs import Job, job_for
from vtlib.pipeline.outcome import Outcome, failure, logged_notes, outcome_of, without_folders
from vtlib.pipeline.tables import is_ours, refuse_foreign_tables
from vtlib.review import report
from vtlib.study.recording import Recording
from vtlib.study.results import Result, ResultsFolder, usual_result

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Run:
    folder: ResultsFolder
    workers: int | None = 1
    scheduler: str | None = None
    dry_run: bool = False
    fresh: bool = False
    tables: bool = True
    profiles: bool = False
    with_report: bool = True
    progress: bool = True
    tell: Callable[[Outcome], None] = lambda _: None
    _players: dict[str, str] = field(default_factory=dict)

    def analyse(self, recordings: Sequence[Recording]) -> list[Outcome]:
        out = self.folder.path
        if self.tables:
            refuse_foreign_tables(out, profiles=self.profiles)
        if self.with_report:
            report.refuse_foreign_report(out)
        names = result_names(recordings, self.folder.scan()[0], out, move=not self.dry_run)
        recordings = [replace(r, name=name) for r, name in zip(recordings, names, strict=True)]
        updated = list(self._update(recordings))
        if self.dry_run or not self.tables:
            return updated
        outcomes = {outcome.recording: outcome for outcome in updated}
        deciding = [name for name, outcome in outcomes.items() if not outcome.error]
        outcomes |= {name: redone for name, redone in self._redo_odd(deciding) if name in outcomes}
        failures = [
            self._for_report(r, outcomes[r.name]) for r in recordings if outcomes[r.name].error
        ]
        left_out, notes = views.rebuild(
            *(self.folder, deciding, failures, self._players),
            profiles=self.profiles,
            with_report=self.with_report,
        )
        for name, reason in left_out.items():
            logger.warning("%s is left out of the tables. %s", name, reason)
            if name in deciding:
                outcomes[name] = replace(outcomes[name], state="left out", notes=(reason,))
        for note in notes:
            logger.warning(note)
        return [outcomes[name] for name in names]

    def _update(
        self, recordings: Sequence[Recording], *, remember: bool = True
    ) -> Iterator[Outcome]:
        hidden = None if self.progress and len(recordings) > 1 else True
        prepared = [self._prepare(recording, remember) for recording in recordings]
        jobs = [job for job, _ in prepared if isinstance(job, Job)]
        far = jobs and (self.scheduler or workers.is_worth_workers(jobs, self.workers))
        done = (
            workers.on_dask(jobs, self.workers, self.scheduler)
            if far and not self.dry_run
            else (workers.run_job(j, self.dry_run, self.progress, self.with_report) for j in jobs)
        )
        room = report.MAX_MB * 1e6
        with closing(done):
            for each, notes in tqdm(prepared, unit="recording", leave=False, disable=hidden):
                outcome, player = next(done) if isinstance(each, Job) else (each, "")
                if (room := room - len(player)) > 0:
                    self._players[outcome.recording] = player
                self.tell(outcome := replace(outcome, notes=(*notes, *outcome.notes)))
                yield outcome

    def _prepare(self, recording: Recording, remember: bool) -> tuple[Job | Outcome, list[str]]:
        """Its job, or its outcome if there is nothing to do; and notes."""
        name, path = recording.name, self.folder.path / f"{recording.name}.nc"
        with logged_notes() as notes:
            try:
                earlier = self.folder.known(name)
                job = job_for(
                    recording,
                    path,
                    earlier.attrs if earlier else None,
                    remember=remember,
                    fresh=self.fresh,
                )
                if not job.is_current:
                    return job, notes
                earlier = self.folder.result(name)
                moved = any(earlier.attrs.get(key) != job.attrs.get(key) for key in PLACE_ATTRS)
                if moved and not self.dry_run:
                    set_place(path, job.attrs)
                return outcome_of(name, "up to date", earlier.summary), notes
            except Exception as error:  # even a fault of ours must not cost the other recordings
                return failure(name, error), notes

    def _redo_odd(self, deciding: list[str]) -> Iterator[tuple[str, Outcome]]:
        """Analyse again, like this run's recordings, those with another method or other weights."""
        results, _ = self.folder.scan()
        if not deciding or len({result.segmenter for result in results}) < 2:
            return
        usual = usual_result(results, deciding)
        setup = {name: getattr(usual.recording().options, name) for name in ("method", "weights")}
        odd = []
        for result in results:
            if result.segmenter != usual.segmenter and result.file and not self._is_apart(result):
                logger.warning(
                    "%s is analysed again, with the method and weights of %s.",
                    result.name,
                    usual.name,
                )
                recording = result.recording()
                odd.append(
                    replace(recording, result=None, options=replace(recording.options, **setup))
                )
        quiet = replace(self, fresh=False, tell=lambda _: None)
        for outcome in quiet._update(odd, remember=False):
            if outcome.error:
                logger.warning(
                    "%s could not be analysed again: %s", outcome.recording, outcome.error
                )
            else:
                yield outcome.recording, outcome

    def _is_apart(self, result: Result) -> bool:
        """A subfolder with tables of its own may hold another method on purpose."""
        between = result.path.parents[: result.name.count("/")]
        return any(is_ours(folder / "frames.csv") for folder in between)

    def _for_report(self, recording: Recording, outcome: Outcome) -> Outcome:
        path = self.folder.path / f"{recording.name}.nc"
        earlier = self.folder.known(recording.name)
        options = [recording.options, *([earlier.recording().options] if earlier else [])]
        paths = [recording.file, path, *(v for each in options for v in vars(each).values())]
        kept = " Its earlier result is still in the tables." * bool(earlier)
        return replace(outcome, error=without_folders(outcome.error, paths) + kept, notes=())
