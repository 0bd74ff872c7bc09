import torch
from helpers import diseased, retigrade, save

from retigrade import create_network
from retigrade.explanations import maps


def test_grad_cam_of_a_linear_head_is_its_class_activation_map():
    torch.manual_seed(0)
    network, image = (
        create_network("plain", backbone="test_resnet").eval(),
        torch.randn(1, 3, 96, 96),
    )
    (linear,) = (m for m in network.head.modules() if isinstance(m, torch.nn.Linear))
    features = network.forward_features(image)[0]
    expected = torch.einsum("c,chw->hw", linear.weight[3], features) / features[0].numel()
    assert expected.max() > 0
    assert torch.allclose(maps.grad_cam(network, image, 3), expected.relu(), atol=1e-6)


def test_only_vcanet_has_autoencoder_features():
    image = torch.randn(1, 3, 64, 64)
    vcanet = create_network("vcanet", width=0.25, gabor_channels=8).eval()
    code, rebuilt = maps.autoencoder_features(vcanet, image)
    assert (code.shape, rebuilt.shape) == ((16, 16, 16), (3, 64, 64))
    assert maps.grad_cam(vcanet, image, 0).shape == (2, 2)
    assert maps.class_attention(vcanet, image) is None
    assert maps.autoencoder_features(create_network("plain"), image) is None


def test_the_command_draws_each_panel_and_names_what_it_could_not(tmp_path):
    save(diseased(), tmp_path / "in" / "eye #1.jpg")
    (tmp_path / "in" / "empty.jpg").touch()
    assert retigrade("explain", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    panels = {path.suffixes[0][1:] for path in (tmp_path / "out").rglob("*.png")}
    attention = {f"attention-{grade}" for grade in range(5)}
    assert panels == {"original", "crop", "input", "grad-cam", "severity", *attention}
    assert "Not explained: the file is empty" in (tmp_path / "out" / "report.html").read_text(
        "utf-8"
    )
