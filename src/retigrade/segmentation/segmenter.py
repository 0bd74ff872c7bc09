"""Keep the mask models loaded, and take a photograph to its structures."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from retigrade.errors import RetigradeError
from retigrade.models.manifest import SHIPPED_MASK_MODELS, Manifest, model_folder, read_manifest
from retigrade.models.mask_model import MaskModel
from retigrade.photos.crop import Cropper, Source, crops_of
from retigrade.photos.photograph import Pixels
from retigrade.segmentation.measurements import Measurements, measure
from retigrade.segmentation.structure_map import StructureMap, thresholds_for
from retigrade.structures import FOVEA, LESIONS, STRUCTURES


@dataclass(frozen=True)
class Segmentation:
    maps: Mapping[str, StructureMap]

    def mask(self, structure: str) -> Pixels:
        """0 or 255, at the photograph's own size."""
        return self._map(structure).mask

    def probabilities(self, structure: str) -> Pixels:
        """From 0 to 255, at the photograph's own size."""
        return self._map(structure).probabilities()

    @cached_property
    def measurements(self) -> Measurements:
        return measure(self.maps)

    def _map(self, structure: str) -> StructureMap:
        if structure not in self.maps:
            raise RetigradeError(f"no mask of {structure!r}; there are: {', '.join(self.maps)}")
        return self.maps[structure]


class Segmenter:
    """Threads may share one. A model is loaded when it is first needed."""

    def __init__(self, *models: str | Path, only: str | Iterable[str] = ()) -> None:
        """Each of `models` takes over its own structures from the shipped ones."""
        self.given = models
        self._sources: dict[str, str | Path] = {}
        self._manifests: dict[str | Path, Manifest] = {}
        for model in (*SHIPPED_MASK_MODELS, *(model for model in models if model != "default")):
            manifest = self._manifests[model] = read_manifest(model_folder(model))
            if manifest.task != "masks":
                raise RetigradeError(f"{model} is a model of {manifest.task}, and draws no masks")
            self._sources |= dict.fromkeys(manifest.class_names, model)
        known = [*STRUCTURES, *(name for name in self._sources if name not in STRUCTURES)]
        asked = {only} if isinstance(only, str) else set(only)
        if "lesions" in asked:
            asked = asked - {"lesions"} | set(LESIONS)
        if unknown := asked - set(known):
            raise RetigradeError(f"no structure {min(unknown)!r}; there are: {', '.join(known)}")
        self.structures = tuple(name for name in known if name in asked or not asked)
        self._loaded: dict[str | Path, MaskModel] = {}
        self._loading = threading.Lock()

    @property
    def outlined(self) -> tuple[str, ...]:
        """The structures that get a mask."""
        return tuple(name for name in self.structures if name != FOVEA)

    @property
    def models(self) -> dict[str | Path, Manifest]:
        used = dict.fromkeys(self._sources[name] for name in self.structures)
        return {model: self._manifests[model] for model in used}

    @property
    def title(self) -> str:
        return ", ".join(manifest.title for manifest in self.models.values())

    def segment(self, photograph: Source) -> Segmentation:
        """One file or RGB array. No gate stands before this."""
        return self.examine(crops_of(photograph))

    def examine(self, crops: Cropper, structures: Iterable[str] | None = None) -> Segmentation:
        wanted = self.structures if structures is None else tuple(structures)
        maps = {}
        for source in dict.fromkeys(self._sources[name] for name in wanted):
            model = self._model(source)
            crop = crops(model.size)
            by_name = model.logits(crop.pixels)
            thresholds = thresholds_for(by_name, model.manifest.mask_thresholds)
            for name, logits in by_name.items():
                if self._sources[name] == source:
                    maps[name] = StructureMap(name, crop, logits, thresholds[name])
        return Segmentation({name: maps[name] for name in wanted})

    def _model(self, source: str | Path) -> MaskModel:
        with self._loading:
            if source not in self._loaded:
                self._loaded[source] = MaskModel(source)
            return self._loaded[source]
