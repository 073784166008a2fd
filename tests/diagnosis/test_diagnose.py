import copy
import functools

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch_cases import CLASSES, FEATURES, FOREIGN, Page, foreign, toy_tasks, untouched, weights

import learndyn
from learndyn.base.errors import DataError, InputError
from learndyn.continual import Task, train
from learndyn.nets import DenseNet, ResNet
from learndyn.nets.parts import seeded
from learndyn.probes import cka

SGD = {"learning_rate": 0.1, "batch_size": 16, "epochs": 8, "momentum": 0.8, "test": "none"}
OLD, NEW = toy_tasks(2, examples=120)
diagnose = functools.partial(learndyn.diagnose, progress=False)


class Encoder(nn.Module):
    """Sequence-first, with a weight of its own, and its head defined before its body."""

    def __init__(self):
        super().__init__()
        self.classify = nn.Linear(8, CLASSES)
        self.embed, self.places = nn.Linear(4, 8), nn.Parameter(torch.randn(3, 1, 8))
        layer = nn.TransformerEncoderLayer(8, 2, 8)
        self.encoder = nn.TransformerEncoder(layer, 3, enable_nested_tensor=False)

    def forward(self, x):
        tokens = self.embed(x.view(-1, 3, 4).transpose(0, 1)) + self.places
        return self.classify(self.encoder(tokens).mean(0)).log_softmax(1)


class TiedHead(nn.Module):
    """Its head's weight is its first layer's, and one ReLU serves everywhere."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(FEATURES, CLASSES), nn.Linear(CLASSES, FEATURES)
        self.relu, self.head = nn.ReLU(), nn.Linear(FEATURES, CLASSES)
        self.head.weight = self.first.weight

    def forward(self, x):
        return self.head(self.relu(self.second(self.relu(self.first(x)))))


def deep():
    sizes = [(FEATURES, 8), (8, 8), (8, 6)]
    layers = [m for size in sizes for m in (nn.Linear(*size), nn.Tanh())]
    return nn.Sequential(*layers, nn.Linear(6, CLASSES))


OWN = {"encoder": Encoder, "tied head": TiedHead, "deep": deep}


@functools.cache
def tuned(name, outputs=None):
    """A model before and after fine-tuning; with ``outputs``, under a new head of that size."""
    with seeded(0):
        model = OWN[name]().double() if name in OWN else foreign(name)
        before = train(model, [OLD], **SGD).model
        start = copy.deepcopy(before)
        if outputs:
            start[-1] = nn.Linear(start[-1].in_features, outputs).double()
    return before, train(start, [NEW], **SGD).model


@functools.cache
def report_on(name, outputs=None):
    return diagnose(*tuned(name, outputs), OLD, NEW, shared_head=False if outputs else None)


def accuracy(model, task):
    return (model(task.x_test).argmax(1) == task.y_test).double().mean().item()


def both(old_model, new_model):
    return pytest.approx((accuracy(old_model, OLD), accuracy(new_model, NEW)))


@pytest.mark.parametrize("name", [*FOREIGN, *OWN])
def test_any_model_is_measured_truly_and_left_alone(name):
    before, after = (copy.deepcopy(model).train() for model in tuned(name))
    with untouched(before, after):
        report = diagnose(before, after, OLD, NEW, shared_head=True)
        repaired = [repair.model() for repair in report.repairs]
    before.eval(), after.eval()
    assert (report.before, report.after) == (both(before, before), both(after, after))
    assert report.stages[0].top == report.stages[-1].bottom == report.before
    assert [r.test for r in report.repairs] == [both(model, model) for model in repaired]
    means = [repair.train.mean for repair in report.repairs if repair.kind != "none"]
    assert means == sorted(means, reverse=True)
    assert report.repairs[0].helps or report.repairs[0].kind == "none"
    assert all(stage.cka is not None for stage in report.stages[:-1])
    tied = ("Refitting the head is left out. The head shares its weights with the body.",)
    assert report.notes == (tied if name == "tied head" else ())


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("deep", ["0", "2", "4", "6"]),
        ("convolutional", ["1 to 2", "6"]),
        ("tied head", ["first", "second", "head"]),
        ("encoder", ["embed", *(f"encoder.layers.{i}" for i in range(3)), "classify"]),
    ],
)
def test_the_stages_follow_the_order_of_the_computation(name, stages):
    report = diagnose(*tuned(name), OLD, NEW, shared_head=True, examples=8, directions=1)
    assert [stage.name for stage in report.stages] == stages


@pytest.mark.parametrize(("kind", "depth"), [(ResNet, {"blocks": 1}), (DenseNet, {"layers": 2})])
def test_the_librarys_networks_keep_their_own_stages(kind, depth):
    model = kind(2, width=0.125, channels=1, seed=0, **depth)
    x, y = torch.linspace(-3, 3, 640).sin().view(10, 1, 8, 8) ** 3, torch.arange(10) % 2
    report = diagnose(model, model, (x, y, x, y), (x, y, x, y), examples=4)
    assert [stage.name for stage in report.stages] == [*(f"stage{i}" for i in range(1, 6)), "head"]


def test_cka_resets_and_the_line_match_direct_computation():
    (before, after), report = tuned("deep"), report_on("deep")
    assert report.shared_head
    assert report.after.old < report.before.old - 0.2
    x = OLD.x_test
    assert report.stages[1].cka == pytest.approx(
        cka(before[:4](x), after[:4](x), estimator="unbiased")
    )
    top, bottom = after[:4] + before[4:], before[:2] + after[2:]
    assert (report.stages[2].top, report.stages[0].bottom) == (both(top, top), both(bottom, bottom))
    between = copy.deepcopy(before)
    nn.utils.vector_to_parameters(weights(before).lerp(weights(after), 0.3), between.parameters())
    losses = [cross_entropy(between(task.x_test), task.y_test).item() for task in (OLD, NEW)]
    assert report.line.loss[3] == pytest.approx(losses)
    assert report.line.accuracy[3] == both(between, between)
    assert report.repairs[0].test.mean > report.after.mean


def test_the_sharp_share_matches_a_dense_hessian():
    before, after = tuned("stack")
    x, y = OLD.x_train[:1].repeat(8, 1), OLD.y_train[:1].repeat(8)  # Any sample has one loss.
    sharp = diagnose(before, after, (x, y, OLD.x_test, OLD.y_test), NEW, directions=1).sharpness

    def loss(w):
        hidden = (x @ w[:60].view(5, 12).T).relu()
        return cross_entropy(hidden @ w[60:80].view(4, 5).T + w[80:], y)

    values, vectors = torch.linalg.eigh(torch.autograd.functional.hessian(loss, weights(before)))
    move = weights(after) - weights(before)
    along = (vectors[:, -1] @ move).item() ** 2
    assert sharp.eigenvalues == pytest.approx([values[-1].item()], rel=1e-3)
    assert sharp.share == pytest.approx(along / move.dot(move).item(), rel=0.02)
    assert sharp.cost == pytest.approx(values[-1].item() * along / 2, rel=0.02)
    assert sharp.rise == pytest.approx((loss(weights(after)) - loss(weights(before))).item())


def test_a_probe_and_a_refit_see_through_a_shuffle_of_the_last_features():
    before, _ = tuned("deep")
    after = copy.deepcopy(before)
    after[4].weight.data, after[4].bias.data = after[4].weight.roll(1, 0), after[4].bias.roll(1)
    report = diagnose(before, after, OLD, OLD)
    assert report.after.old < 0.6 < 0.95 < report.before.old
    assert report.probe.after == report.probe.before > 0.95
    assert [stage.cka for stage in report.stages[:3]] == pytest.approx([1, 1, 1])
    assert next(r for r in report.repairs if r.kind == "refit").test.old > 0.95


@pytest.mark.parametrize("outputs", [CLASSES, 7])
def test_a_replaced_head_leaves_each_task_its_own(outputs):
    (before, after), report = tuned("convolutional", outputs), report_on("convolutional", outputs)
    assert report.after == both(after[:-1] + before[-1:], after)
    assert report.before == both(before, before[:-1] + after[-1:])
    assert report.line.batchnorm == "recompute"
    for repair in report.repairs:
        old, new = repair.model("old"), repair.model("new")
        assert repair.test == both(old, new)
        torch.testing.assert_close(old[:-1].state_dict(), new[:-1].state_dict())
    with pytest.raises(InputError, match="task='old' or task='new'"):
        report.repaired_model()


@pytest.mark.parametrize(
    "head",
    [
        lambda: nn.Linear(6, CLASSES),
        lambda: nn.Linear(6, 9),
        lambda: nn.Sequential(nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, CLASSES)),
    ],
)
def test_a_new_head_is_noticed(head):
    before, _ = tuned("deep")
    with seeded(0):
        after = before[:-1].append(head().double())
    report = diagnose(before, after, OLD, NEW)
    assert not report.shared_head
    assert report.after.old == report.before.old
    assert report.notes == ("Curvature is left out. No weight that the old task uses has moved.",)


def test_test_examples_play_no_part_in_the_choice():
    fewer = [Task(t.x_train, t.y_train, t.x_test[5:], t.y_test[5:]) for t in (OLD, NEW)]
    honest, other = report_on("deep"), diagnose(*tuned("deep"), *fewer)
    assert [r.description for r in honest.repairs] == [r.description for r in other.repairs]
    assert honest.line.best == other.line.best
    assert honest.after != other.after


def test_a_grown_head_is_scored_as_the_user_has_it():
    before, _ = tuned("deep")
    with seeded(0):
        start = before[:-1].append(nn.Linear(6, 2 * CLASSES).double())
    start[-1].weight.data[:CLASSES], start[-1].bias.data[:CLASSES] = before[-1].parameters()
    new = Task(NEW.x_train, NEW.y_train + CLASSES, NEW.x_test, NEW.y_test + CLASSES)
    after = train(start, [new], **SGD).model
    report = diagnose(before, after, OLD, new)
    assert (report.head, report.forgot, report.learnt) == ("grown", True, True)
    assert (report.before.old, report.after.old) == (accuracy(before, OLD), accuracy(after, OLD))
    assert report.through_old_head == accuracy(after[:-1] + before[-1:], OLD) > report.after.old
    assert f"{report.through_old_head:.1%}" in repr(report)
    assert report.repairs[0].test.old == accuracy(report.repaired_model(), OLD) > report.after.old


def test_the_stage_to_blame_is_the_one_whose_reset_restores_and_not_the_least_similar():
    with seeded(0):
        before = train(
            nn.Sequential(nn.Linear(FEATURES, 9), nn.Linear(9, 9), nn.Linear(9, CLASSES)).double(),
            [OLD],
            **SGD | {"learning_rate": 0.02},
        ).model
        noise = 100 * torch.randn(9, dtype=torch.float64)
    after = copy.deepcopy(before)
    after[0].weight.data *= -1  # Which CKA cannot see.
    unread = torch.linalg.svd(before[2].weight.detach()).Vh[-1]
    after[1].weight.data += unread.outer(noise)  # Which the head cannot see.
    report = diagnose(before, after, OLD, OLD)
    assert report.stages[1].cka < 0.7 < 0.999 < report.stages[0].cka
    assert [stage.alone.restores.value for stage in report.stages] == [1, 0, 0]
    assert "resetting “0” restores most" in repr(report)


def test_a_memorised_task_does_not_choose_the_repair():
    before, _ = tuned("deep")
    with seeded(0):
        x, y = torch.randn(440, FEATURES, dtype=torch.float64), torch.randint(CLASSES, (440,))
    noise = Task(x[:40], y[:40], x[40:], y[40:])
    after = train(before, [noise], **SGD | {"epochs": 150}).model
    report = diagnose(before, after, OLD, noise)
    assert (report.new.memorised, report.chose_on_test, report.old.memorised) == (True, True, False)
    assert max(repair.train.new for repair in report.repairs) < 0.4
    assert report.after.new == accuracy(after, noise)


def test_nothing_is_prescribed_if_nothing_was_forgotten_or_learnt():
    before, after = tuned("deep")
    improved = diagnose(after, before, OLD, OLD)
    assert (improved.forgot, improved.learnt, improved.repairs[0].kind) == (False, True, "none")
    assert "Nothing was forgotten" in repr(improved)
    harmed = diagnose(before, after, OLD, OLD)
    assert (harmed.forgot, harmed.learnt, harmed.repairs[0].kind) == (True, False, "none")
    assert "Nothing was learnt" in repr(harmed)
    assert "Keep 0%" not in harmed._repr_html_()


def test_no_repair_is_prescribed_where_the_two_tasks_contradict_each_other():
    before, _ = tuned("deep")
    rival = Task(OLD.x_train, (OLD.y_train + 1) % CLASSES, OLD.x_test, (OLD.y_test + 1) % CLASSES)
    report = diagnose(before, train(before, [rival], **SGD).model, OLD, rival)
    assert (report.forgot, report.learnt, report.repairs[0].kind) == (True, True, "none")
    assert "No repair beats doing nothing" in repr(report)


def test_plain_arrays_named_stages_and_frozen_single_precision_models():
    models = [copy.deepcopy(model).float().requires_grad_(False) for model in tuned("deep")]
    old = OLD.x_train.numpy(), OLD.y_train.tolist()
    new = NEW.x_train.tolist(), NEW.y_train.numpy(), NEW.x_test, NEW.y_test
    with torch.no_grad():
        report = diagnose(*models, old, new, stages=["4", "0"], examples=30)
    assert [stage.name for stage in report.stages] == ["0", "4", "6"]
    assert (report.tests, report.notes) == ((24, 30), ())
    assert not any(p.requires_grad for p in report.repaired_model().parameters())


def test_a_dead_stage_is_noted_and_the_rest_is_measured():
    before, after = tuned("stack")
    after = copy.deepcopy(after)
    nn.init.zeros_(after[0].weight)
    report = diagnose(before, after, OLD, NEW)
    assert report.stages[0].cka is None
    assert "is constant" in report.notes[0]
    assert report.notes[0].replace("'", "&#x27;") in report._repr_html_()


def test_the_work_does_not_grow_with_the_data(capsys):
    (before, after), counts = tuned("stack"), []
    before = copy.deepcopy(before)
    before.register_forward_pre_hook(lambda _, inputs: counts.append(len(inputs[0])))

    def forwards(times):
        counts.clear()
        x, y = OLD.x_train[:1].repeat(100 * times, 1), OLD.y_train[:1].repeat(100 * times)
        learndyn.diagnose(before, after, (x, y, x, y), NEW, examples=20)
        return sum(counts)

    assert forwards(1) == forwards(50) > 0
    assert "diagnose: 100%" in capsys.readouterr().err


def test_the_page_is_one_file_in_which_names_stay_text(tmp_path):
    layer, names = "<script>alert(1)</script>$\\frac$", ("<b>猫 & {x}", '"><img src=x>$')
    models = [nn.Sequential() for _ in range(2)]
    for model, source in zip(models, tuned("stack"), strict=True):
        for name, module in zip((layer, "relu", "head"), source, strict=True):
            model.add_module(name, module)
    report = diagnose(*models, OLD, NEW, names=names)
    report.save(tmp_path / "new" / "report.html")
    for html in ((tmp_path / "new" / "report.html").read_text("utf-8"), report._repr_html_()):
        page = Page(html)
        assert not page.tags & {"script", "b", "link"}
        assert [source[:22] for source in page.sources] == ["data:image/png;base64,"] * 2
        assert all(text in page.text for text in (layer, *names, f"{report.after.old:.1%}"))
    with pytest.raises(DataError, match="Cannot write"):
        report.save(tmp_path / "new")


def spoilt(index, layer):
    after = copy.deepcopy(tuned("deep")[1])
    after[index] = layer
    return after.double()


def wider():
    after = spoilt(2, nn.Linear(8, 9))
    after[4] = nn.Linear(9, 6).double()
    return after


def with_an_unrelated_head():
    """A head that is drawn at random can resemble the old one by chance."""
    after = spoilt(6, nn.Linear(6, 9))
    old = tuned("deep")[0][6].weight.detach()
    after[6].weight.data[: len(old)] = -old
    return after


def diverged():
    after = spoilt(2, nn.Linear(8, 8))
    nn.init.constant_(after[2].bias, np.nan)
    return after


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"after": wider()}, r"'2\.weight' is of shape \(8, 8\) in before and of shape \(9, 8\)"),
        ({"after": spoilt(2, nn.Identity())}, r"'2\.weight'.*missing in after"),
        ({"after": spoilt(3, nn.ReLU())}, "'3' is a Tanh in before and a ReLU"),
        ({"after": diverged()}, r"In after, '2\.bias' holds NaN"),
        ({"after": {}}, "does not fit"),
        ({"after": "model.pt"}, "torch.nn.Module"),
        ({"after": spoilt(6, nn.Linear(6, 2))}, "new_task has label 2, but the model has 2"),
        ({"after": with_an_unrelated_head(), "shared_head": True}, "heads differ"),
        ({"before": nn.Linear(FEATURES, 4)}, "needs a body"),
        ({"old_task": OLD.x_train}, "old_task must be"),
        ({"old_task": (OLD.x_train, OLD.y_test)}, "In old_task.*same length"),
        ({"old_task": (OLD.x_train[:9], OLD.y_train[:9])}, "at least 4"),
        ({"new_task": (NEW.x_train[:, :5], NEW.y_train)}, "cannot take a batch"),
        ({"stages": ["fc1"]}, "'fc1'.*0, 1, 2"),
        ({"stages": ["6"]}, "below the head"),
        ({"head": "fc"}, "'fc'.*0, 1, 2"),
        ({"names": "ab"}, "a pair"),
        ({"shared_head": "no"}, "shared_head"),
    ],
)
def test_bad_input_is_refused_by_name(changes, message):
    before, after = tuned("deep")
    with pytest.raises(InputError, match=message):
        diagnose(**{"before": before, "after": after, "old_task": OLD, "new_task": NEW} | changes)
