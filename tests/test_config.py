from pathlib import Path

import pytest

from paddle_mnist.config import Config
from paddle_mnist.errors import UserError
from paddle_mnist.models import NETWORKS, build_network, complete_options, count_parameters
from paddle_mnist.recipes import CONFIGS, parse_override, resolve, to_yaml
from paddle_mnist.training.schedules import rate_factor

TUTORIAL_PARAMETERS = {
    "linear": 785,
    "softmax": 7_850,
    "fashion_fc": 203_530,
    "bpnn": 669_706,
    "cnn": 50_186,
    "deep_cnn": 3_274_634,
    "lstm": 24_714,
    "course_cnn": 20_350,
}


@pytest.mark.parametrize("path", sorted((CONFIGS / "tutorials").iterdir()), ids=lambda p: p.stem)
def test_tutorials_have_the_published_size(path):
    config = resolve(path)
    network = build_network(config.model, 10, (28, 28), config.network)
    assert count_parameters(network) == TUTORIAL_PARAMETERS[path.stem]


@pytest.mark.parametrize("dataset", ["mnist", "fashion"])
@pytest.mark.parametrize("model", NETWORKS)
def test_every_model_has_a_recipe(model, dataset):
    config = resolve(None, {"model": model, "dataset": dataset})
    assert config.model == model
    assert complete_options(model, config.network).keys() >= config.network.keys()
    assert dataset == "fashion" or not config.augment.flip


def test_later_changes_beat_earlier_ones_and_the_file():
    config = resolve("tutorials/fashion_fc", {"seed": 1, "network.hidden": [9]}, {"seed": 2})
    assert (config.seed, config.network) == (2, {"hidden": [9], "activation": "none"})


def test_a_budget_in_epochs_replaces_one_in_steps():
    config = resolve("tutorials/softmax", {"epochs": 2})
    assert (config.steps, config.epochs) == (None, 2)


def test_muon_keeps_its_rate_from_format_1_and_then_follows_the_learning_rate():
    Path("old.yaml").write_text("optimizer: muon\nlearning_rate: 0.002\nmuon_rate: 0.01")
    assert (
        resolve("old.yaml").muon_factor
        == resolve("old.yaml", {"learning_rate": 1}).muon_factor
        == 5
    )
    assert resolve("old.yaml", {"muon_rate": 0.02}).muon_factor == 10


def test_only_the_settings_that_had_a_say_are_shown():
    shown = resolve(None, {"model": "fast"}).in_effect()
    assert (shown["steps"], shown["muon_factor"]) == (140, 8) and "epochs" not in shown
    assert not {"steps", "beta2", "muon_factor"} & Config(optimizer="sgd").in_effect().keys()


def test_a_written_config_reads_back_the_same():
    config = resolve(None, {"model": "best", "dataset": "数据: 1"})
    Path("config.yaml").write_text(to_yaml(config), encoding="utf-8")
    assert resolve("config.yaml") == config


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_people_type_it(encoding):
    text = "# 配置\r\nModel: CNN\r\n\r\nOptimizer: SGD\r\nlearning_rate: 1e-2\r\nepochs: '3'\r\n"
    Path("mine.yaml").write_bytes(text.encode(encoding))
    assert resolve("mine.yaml") == Config(
        model="cnn", optimizer="sgd", learning_rate=0.01, epochs=3
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("learning_rat=1", "Did you mean 'learning_rate'"),
        ("augment.rotat=1", "Did you mean 'augment.rotate'"),
        ("network.hiden=[3]", "Did you mean 'network.hidden'"),
        ("model=lennet", "Did you mean 'lenet'"),
        ("batch_size=0", "batch_size=0.*greater than 0"),
        ("learning_rate=.nan", "finite"),
        ("optimizer=lion", "'sgd', 'momentum'"),
        ("epochs", "key=value"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(UserError, match=message):
        config = resolve(None, dict([parse_override(override)]))
        complete_options(config.model, config.network)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nSeed: 2", "twice"),
        ("", "key: value"),
        ("a: !!python/name:os.system", "not valid"),
    ],
)
def test_a_wrong_file_is_refused(text, message):
    Path("bad.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        resolve("bad.yaml")


@pytest.mark.parametrize(
    ("settings", "factors"),
    [
        ({"schedule": "constant"}, [1, 1, 1, 1]),
        ({"schedule": "polynomial", "power": 2}, [1, 9 / 16, 1 / 4, 1 / 16]),
        ({"schedule": "polynomial", "final_rate": 0.2}, [1, 0.8, 0.6, 0.4]),
        ({"schedule": "one_cycle", "warmup": 0.5}, [0.5, 1, 1, 0.5]),
        ({"schedule": "cosine"}, [1, 0.5 + 0.125**0.5, 0.5, 0.5 - 0.125**0.5]),
        ({"schedule": "step", "decay_every": 0.5, "decay_factor": 0.5}, [1, 0.5, 0.25, 0.125]),
        ({"schedule": "step", "decay_every": 1}, [1, 1, 0.1, 0.1]),
    ],
)
def test_schedules(settings, factors):
    assert [rate_factor(Config(**settings), 4, 2, step) for step in range(4)] == pytest.approx(
        factors
    )


def test_network_options_go_only_with_the_model_that_they_are_for():
    Path("mine.yaml").write_text("network: {hidden: [9]}")
    assert resolve("mine.yaml").network == resolve("mine.yaml", {"model": "bpnn"}).network != {}
    assert resolve("tutorials/bpnn", {"model": "cnn"}).network == {}
