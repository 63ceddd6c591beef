"""OpenCV's UMat operations agree with its CPU path."""

import os
import tempfile

import cv2
import numpy as np
import pytest

# OpenCV falls back to the CPU in silence, so the driver's profile has to show a kernel.
PROFILE = tempfile.NamedTemporaryFile("r")
os.environ.update(CRULLER_PROFILE=PROFILE.name, OPENCV_OPENCL_RAISE_ERROR="1")

PICTURE = cv2.GaussianBlur(np.random.default_rng(1).integers(0, 256, (120, 160, 3), np.uint8),
                           (3, 3), 0)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
MATRIX = np.float32(GREY[:96, :96]) / 255
TURN = cv2.getRotationMatrix2D((80, 60), 90, 1)


def test_device_is_in_use():
    assert cv2.ocl.useOpenCL() and cv2.ocl.Device_getDefault().isIntel()


@pytest.mark.parametrize("operation, source, tolerance", [
    (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), PICTURE, 1),
    (lambda a: cv2.GaussianBlur(a, (5, 5), 1.2), PICTURE, 1),
    (lambda a: cv2.resize(a, (100, 70)), PICTURE, 1),
    (lambda a: cv2.warpAffine(a, TURN, (160, 120)), PICTURE, 1),
    (lambda a: cv2.medianBlur(a, 3), GREY, 0),
    (lambda a: cv2.erode(a, np.ones((3, 3), np.uint8)), GREY, 0),
    (lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0), GREY, 0),
    (cv2.equalizeHist, GREY, 1),
    (cv2.integral, GREY, 0),
    (cv2.transpose, PICTURE, 0),
    (lambda a: cv2.gemm(a, a, 1, a, 0.5), MATRIX, 1e-4),
    (lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), MATRIX, 1e-2),
])
def test_operation(operation, source, tolerance):
    PROFILE.read()
    result = operation(cv2.UMat(source)).get()
    assert abs(result.astype(float) - operation(source)).max() <= tolerance
    assert '"command":"kernel"' in PROFILE.read()
