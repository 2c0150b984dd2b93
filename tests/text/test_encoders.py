import pickle

import numpy as np
import pytest

from dissensus.text.encoders import encoder_name, load_encoder


class Fixed:
    def __init__(self, vector):
        self.vector = vector

    def encode(self, texts):
        return [self.vector] * len(texts)


def test_an_unnamed_encoder_is_known_by_its_vectors():
    vector, other = np.random.default_rng(0).normal(size=(2, 64))
    vector[0] = 0
    assert encoder_name(Fixed(vector + 1e-7)) == encoder_name(Fixed(vector - 1e-7))
    assert encoder_name(Fixed(vector)) != encoder_name(Fixed(other))


@pytest.mark.filterwarnings("ignore")
def test_a_model_has_one_name_however_it_is_loaded(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    model = library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    model.save(str(tmp_path))
    loaded = pickle.loads(pickle.dumps(load_encoder(str(tmp_path))))
    assert encoder_name(model) == encoder_name(loaded) == "all-MiniLM-L6-v2"
