"""Paste a few real exudates by the fovea of healthy eyes, and count those that are then referred.

    python benchmarks/oedema.py GRADES MASKS [MODEL]

Eyes and exudates both come from test splits. It needs the `[train]` install.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from retigrade import Screener, Segmenter
from retigrade.datasets.dataset import load_dataset
from retigrade.photos.crop import crops_of, retina_mask
from retigrade.training.synthetic.lesion_bank import collect_lesions
from retigrade.training.synthetic.pasting import paste_oedema

EYES = 200


def main() -> None:
    graded, masked = load_dataset(Path(sys.argv[1])), load_dataset(Path(sys.argv[2]), task="masks")
    donors = [replace(e, split="train") for e in masked.split("test", "masks")]
    bank = collect_lesions(replace(masked, examples=donors), replace(graded, examples=[]))
    screener, finder = Screener(*sys.argv[3:]), Segmenter(only="fovea")
    random = np.random.default_rng(0)
    healthy = [example for example in graded.split("test") if example.healthy]
    referred = []
    for index in random.permutation(len(healthy))[:EYES]:
        crops = crops_of(healthy[index].path)
        crop, fovea = crops(screener.grader.size), finder.examine(crops).maps["fovea"].point
        if fovea and screener.examine(crops).finding.status == "graded":
            place = crop.from_original(fovea)
            pasted = paste_oedema(crop.pixels, retina_mask(crop.pixels), bank, random, place)
            referred.append(
                [screener.grader.predict(p).refer for p in (crop.pixels, pasted.pixels)]
            )
    before, after = np.mean(referred, axis=0)
    print(f"{len(referred)} eyes: {before:.0%} referred as they are, {after:.0%} with exudates")


if __name__ == "__main__":
    main()
