"""Neural networks: tinygrad trains one and OpenVINO runs one."""

import numpy as np
import openvino
import pytest
from openvino import opset13 as ops
from tinygrad import Context, Tensor, nn

random = np.random.default_rng(1)


def normal(*shape):
    return random.normal(0, 0.3, shape).astype(np.float32)


def test_tinygrad_training():
    x, first, second = normal(32, 8), normal(8, 16), normal(16, 1)
    y = x[:, :1] * 2 - x[:, 1:2]
    weights = [Tensor(w.copy(), device="CL") for w in (first, second)]
    optimiser = nn.optim.SGD(weights, lr=0.2)
    losses = []
    for _ in range(20):
        with Context(TRAINING=1):
            optimiser.zero_grad()
            guess = (Tensor(x, device="CL") @ weights[0]).relu() @ weights[1]
            loss = (guess - Tensor(y, device="CL")).square().mean().backward()
            losses.append(loss.item())
            optimiser.step()
        hidden = np.maximum(x @ first, 0)
        slope = 2 * (hidden @ second - y) / len(x)
        first, second = (first - 0.2 * x.T @ (slope @ second.T * (hidden > 0)),
                         second - 0.2 * hidden.T @ slope)
    assert losses[-1] < losses[0] / 2
    np.testing.assert_allclose(weights[0].numpy(), first, atol=1e-4)


@pytest.mark.parametrize("precision, tolerance", [("f32", 1e-4), ("f16", 3e-2)])
def test_openvino_convolutions(precision, tolerance):
    layer = picture = ops.parameter([1, 3, 32, 32], np.float32)
    for shape, step in [((16, 3, 3, 3), 1), ((32, 16, 3, 3), 2)]:
        layer = ops.relu(ops.convolution(layer, normal(*shape), [step] * 2, [1, 1], [1, 1], [1, 1]))
    unit = [[1, 1]] * 4
    layer = ops.add(layer, ops.group_convolution(layer, normal(32, 1, 1, 3, 3), *unit))
    layer = ops.mvn(layer, np.array([1]), True, 1e-5, "inside_sqrt")
    layer = ops.max_pool(layer, [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0)
    layer = ops.matmul(ops.reduce_mean(layer, np.array([2, 3])), normal(32, 10), False, False)
    model, data = openvino.Model([layer], [picture]), normal(1, 3, 32, 32)
    result, expected = (
        openvino.Core().compile_model(model, device, {"INFERENCE_PRECISION_HINT": hint})(data)[0]
        for device, hint in [("GPU", precision), ("CPU", "f32")])
    np.testing.assert_allclose(result, expected, atol=tolerance)
