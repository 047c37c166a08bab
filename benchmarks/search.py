"""Search among a million faces, through the real gallery, beside FAISS's flat index.

The gallery holds real embeddings of LFW people, and random vectors with the same covariance.
Those have no crops, so the file is 0.7 GB where a real one would be about 25.
"""

import faiss
import numpy as np

from benchmarks.common import (
    data_folder,
    enrol_vectors,
    race,
    report,
    seconds,
    sitcom_gallery,
    unseen_people,
)
from mien.core.arrays import unit
from mien.evaluation.open_set import split_for_search
from mien.evaluation.subjects import SubjectEmbedder
from mien.pipeline import Mien

FACES = 1_000_000


def main() -> None:
    data = data_folder()
    references, probes = split_for_search(unseen_people(data), 1000)
    with sitcom_gallery(data) as (mien, scratch):
        subjects = SubjectEmbedder(mien.detector(), mien.stages.embedder)
        real = subjects.embed([photos[0] for photos in references.values()])
        queries = subjects.embed([path for _, path in probes])
        noise = np.random.default_rng(0).standard_normal((FACES - len(real), 128), np.float32)
        shape = np.linalg.cholesky(np.cov(queries.T)).astype(np.float32)
        vectors = np.concatenate([real, unit(noise @ shape.T)])
        with Mien(data=scratch / "large") as writer:
            enrol_vectors(writer, vectors)

        large = Mien(data=scratch / "large")
        report("open, models included, s", round(seconds(lambda: large.stages), 2), most=3)
        matcher = large.stages.matcher
        flat = faiss.IndexFlatIP(128)
        flat.add(vectors)
        some = queries[:100]
        times = race(
            5,
            mien=lambda: [matcher.identify(query) for query in some],
            flat=lambda: [flat.search(query[None], 1) for query in some],
        )
        for name, time in times.items():
            report(f"one query: {name}, ms", round(1000 * time / len(some), 2))
        report("times the flat index", round(times["flat"] / times["mien"], 1), least=10)

        same = 0
        for query, scores, rows in zip(queries, *flat.search(queries, 2), strict=True):
            exact = matcher.decide(
                [(str(row), score) for row, score in zip(rows, scores, strict=True)]
            )
            same += matcher.identify(query).person == exact.person
        report(f"same decision, of {len(queries)} queries", same / len(queries), least=0.999)

        photo = data / "photos/obama.jpg"
        report("enrol one more, s", round(seconds(lambda: large.enroll("New", photo)), 2))
        assert large.analyze_photo(photo).names == ["New"]
        report("forget one, s", round(seconds(lambda: large.forget("New")), 1))
        large.close()


if __name__ == "__main__":
    main()
