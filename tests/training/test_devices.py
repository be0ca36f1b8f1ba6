"""What training does to torch's global state."""

import torch

from gemsql.training.devices import full_precision, own_random_state, seed_device

CPU = torch.device("cpu")


def test_a_cpu_run_leaves_the_gpus_and_the_callers_random_state_alone(monkeypatch):
    touched = []
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name in ("get_rng_state", "set_rng_state", "manual_seed", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, name=name: touched.append(name))
    before = torch.get_rng_state()
    with own_random_state(CPU):
        seed_device(CPU, 3)
        assert torch.rand(1) == torch.rand(1, generator=torch.Generator().manual_seed(3))
    assert torch.equal(torch.get_rng_state(), before)
    assert not touched


def test_full_precision_turns_tf32_off_and_back():
    with full_precision(CPU):
        assert torch.backends.cudnn.rnn.fp32_precision == torch.backends.cuda.matmul.fp32_precision == "ieee"
    assert torch.backends.cudnn.rnn.fp32_precision == "tf32"
    assert torch.backends.cudnn.allow_tf32
