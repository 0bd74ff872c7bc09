"""Give each photograph its large picture, heat map and outlines, after its grade has gone out."""

from dataclasses import asdict

from sqlalchemy import select, true

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import StorageError, log_failure
from retigrade.clinic.store import CaseRow, PhotoRow
from retigrade.photos.crop import crops_of
from retigrade.reports.outlines import COLOURS
from retigrade.reports.pictures import Pictures, draw_evidence
from retigrade.segmentation.segmenter import Segmenter

_SMALLEST_PICTURE, _LARGEST_PICTURE = 1024, 2048


class Outliner:
    def __init__(self, clinic: Clinic) -> None:
        self.clinic = clinic
        self.segmenter = Segmenter(only=COLOURS)

    def step(self) -> float | None:
        """The most urgent case first, since that is the one that a grader opens first."""
        store = self.clinic.store
        waiting = select(PhotoRow).join(CaseRow).where(PhotoRow.awaits_outlines == true())
        with store.reading() as session:
            photo = session.scalar(waiting.order_by(CaseRow.urgency, PhotoRow.id).limit(1))
        if photo is None:
            return None
        pictures = None
        try:
            pictures = self._draw(photo)
        except StorageError:
            raise
        except Exception as error:  # the grade stands, and the queue must go on
            if store.original(photo.checksum, photo.suffix).exists():  # else deleted meanwhile
                log_failure(f"Outlining photograph {photo.id}", error)
        with store.writing() as session:
            if stored := session.get(PhotoRow, photo.id):
                stored.awaits_outlines = False
                stored.pictures = asdict(pictures) if pictures else stored.pictures
        return 0

    def _draw(self, photo: PhotoRow) -> Pictures | None:
        store, grader = self.clinic.store, self.clinic.screener.grader
        original = store.original(photo.checksum, photo.suffix)
        crops = crops_of(original)
        crop = crops(grader.size)
        side = min(max(round(2 * max(crop.retina.radii)), _SMALLEST_PICTURE), _LARGEST_PICTURE)
        picture, graded = crops(side), photo.answer["status"] == "graded"
        found = self.segmenter.examine(crops) if graded else None
        own_model = graded and photo.model == grader.manifest.title
        heat_map = grader.predict(crop.pixels).heat_map if own_model else None
        with store.holding(photo.checksum):
            if not original.exists():  # it was deleted meanwhile
                return None
            # Under a name of their own, so that no page reads a picture while it is written.
            return draw_evidence(str(photo.id), crop, heat_map, found, picture).save(
                original.parent
            )
