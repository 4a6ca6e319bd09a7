import json

import keras
import matplotlib.pyplot as plt
import pytest
from keras import layers

from riskbook.display.architecture import boxes, diagram


@pytest.fixture(scope="module")
def model():
    z, pain = keras.Input((15,), name="characteristics"), keras.Input((1,), name="pain")
    intercept = keras.Sequential([layers.Dense(7, "relu"), layers.Dropout(0.5), layers.Dense(1)])
    inner = keras.Input((15,))
    slope = keras.Model(inner, layers.Dense(1, name="b")(layers.Dense(9, "relu")(inner)))
    total = layers.Add()([intercept(z), layers.Multiply()([slope(z), pain])])
    return keras.Model([z, pain], layers.Activation("sigmoid")(total))


def test_every_connection_is_read_from_the_model(model):
    found = boxes(model)
    assert {(found[source].text, box.text) for box in found for source in box.sources} == {
        ("15 inputs", "7 ReLU units"),
        ("7 ReLU units", "dropout 0.5"),
        ("dropout 0.5", "1 linear unit"),
        ("15 inputs", "9 ReLU units"),
        ("9 ReLU units", "1 linear unit"),
        ("1 linear unit", "multiply"),
        ("1 input", "multiply"),
        ("1 linear unit", "add"),
        ("multiply", "add"),
        ("add", "sigmoid"),
    }
    assert boxes(json.loads(model.to_json())["config"]) == found


def test_no_two_boxes_overlap(model):
    figure = diagram(model, {"b": "log POT"})
    frames = [patch.get_bbox() for patch in figure.axes[0].patches]
    plt.close(figure)
    assert len(frames) == 10
    assert [frame.count_overlaps(frames) for frame in frames] == [1] * 10


def test_a_label_for_no_layer_is_an_error(model):
    with pytest.raises(ValueError, match="no layer 'slope'"):
        diagram(model, {"slope": "log POT"})
