"""One run: bring some recordings' results up to date, and then their folder's views."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from tqdm.auto import tqdm

from vtlib.io.netcdf import PLACE_ATTRS, set_place
from vtlib.pipeline import views, workers
from vtlib.pipeline.folder import named_as_results
from vtlib.pipeline.jobs import Attrs, Job, job_for, source_attrs
from vtlib.pipeline.outcome import Outcome, failure, logged_notes, outcome_of, without_folders
from vtlib.pipeline.tables import refuse_foreign_tables
from vtlib.review import report
from vtlib.study.options import Options
from vtlib.study.recording import Recording
from vtlib.study.results import ResultsFolder, usual_result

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
        sources = list(map(_source_of, recordings))
        recordings = named_as_results(recordings, sources, self.folder, move=not self.dry_run)
        updated = list(self._update(recordings, sources))
        if self.dry_run or not self.tables:
            return updated
        outcomes = {outcome.recording: outcome for outcome in updated}
        analysed = [recording for recording in recordings if not outcomes[recording.name].error]
        voters, own = self._voters(analysed), {recording.name for recording in analysed}
        outcomes |= {
            each.recording: each for each in self._redo_odd(voters) if each.recording in own
        }
        failures = [
            self._for_report(r, outcomes[r.name]) for r in recordings if outcomes[r.name].error
        ]
        left_out, notes = views.rebuild(
            *(self.folder, voters, own, failures, self._players),
            profiles=self.profiles,
            with_report=self.with_report,
        )
        for name, reason in left_out.items():
            logger.warning("%s is left out of the tables. %s", name, reason)
            if name in own:
                outcomes[name] = replace(outcomes[name], state="left out", notes=(reason,))
        for note in notes:
            logger.warning(note)
        return [outcomes[recording.name] for recording in recordings]

    def _update(
        self, recordings: Sequence[Recording], sources: Sequence[Attrs]
    ) -> Iterator[Outcome]:
        hidden = None if self.progress and len(recordings) > 1 else True
        prepared = list(map(self._prepare, recordings, sources))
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

    def _prepare(self, recording: Recording, source: Attrs) -> tuple[Job | Outcome, list[str]]:
        """Its job, or its outcome if there is nothing to do; and notes."""
        name, path = recording.name, self.folder.path / f"{recording.name}.nc"
        with logged_notes() as notes:
            try:
                source = source or source_attrs(recording)  # which raises why it has none
                earlier = self.folder.known(name)
                attrs = earlier.attrs if earlier else None
                job = job_for(recording, source, path, attrs, fresh=self.fresh)
                if not job.is_current:
                    return job, notes
                earlier = self.folder.result(name)
                moved = any(earlier.attrs.get(key) != job.attrs.get(key) for key in PLACE_ATTRS)
                if moved and not self.dry_run:
                    set_place(path, job.attrs)
                return outcome_of(name, "up to date", earlier.summary), notes
            except Exception as error:  # even a fault of ours must not cost the other recordings
                return failure(name, error), notes

    def _voters(self, analysed: Sequence[Recording]) -> set[str]:
        """The results that choose the folder's method and weights.

        Unless the user has chosen those now, the results that are in the tables count too.
        """
        names, results = {recording.name for recording in analysed}, self.folder.scan()[0]
        if names and (self.fresh or any(r.options.method or r.options.weights for r in analysed)):
            return names
        tabled = results and usual_result(results, self.folder.in_tables()).segmenter
        return names | {result.name for result in results if result.segmenter == tabled}

    def _redo_odd(self, voters: Collection[str]) -> Iterator[Outcome]:
        """Analyse again the results with another method or other weights than most `voters`."""
        results, _ = self.folder.scan()
        if len({result.segmenter for result in results}) < 2:
            return
        usual = usual_result(results, voters)
        wanted = usual.recording().options
        setup = Options(method=wanted.method, weights=wanted.weights)
        odd = [
            Recording(result.name, result.file, setup, unset=("method", "weights"))
            for result in results
            if result.segmenter != usual.segmenter
            and result.file
            and not self.folder.is_apart(result)
        ]
        for recording in odd:
            message = "%s is analysed again, with the method and weights of %s."
            logger.warning(message, recording.name, usual.name)
        again = replace(self, fresh=False, tell=lambda _: None)
        for outcome in again._update(odd, list(map(_source_of, odd))):
            for line in filter(None, (*outcome.notes, outcome.error)):
                logger.warning("%s: %s", outcome.recording, line)
            if not outcome.error:
                yield outcome

    def _for_report(self, recording: Recording, outcome: Outcome) -> Outcome:
        path = self.folder.path / f"{recording.name}.nc"
        earlier = self.folder.known(recording.name)
        options = [recording.options, *([earlier.recording().options] if earlier else [])]
        paths = [recording.file, path, *(v for each in options for v in vars(each).values())]
        kept = " Its earlier result has been kept." * bool(earlier)
        return replace(outcome, error=without_folders(outcome.error, paths) + kept, notes=())


def _source_of(recording: Recording) -> Attrs:
    with suppress(Exception):  # which its job raises again, and so fails alone
        return source_attrs(recording)
    return {}
