"""What can be checked with no GPU and no PyTorch: check_simulated.py LIBRARY"""

import sys

from layers import Layers

layers = Layers(sys.argv[1])
a, b = layers.normal((3, 4), seed=1, stream=0), layers.normal((4, 5), seed=2, stream=0)
product = layers.apply("matmul", a, b, stream=0)
assert layers.borrow(product, stream=0).address() == product.address() != a.address()
try:
    layers.apply("matmul", product, a, stream=0)
except RuntimeError as error:
    assert "[3, 5]" in str(error), error
else:
    sys.exit("a product of mismatched shapes was not refused")
