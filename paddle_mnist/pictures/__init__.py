"""From a picture as people have it to what a network was trained on. Needs no Paddle.

decode → sheet → ink → clutter (rules, edges) → marks → layout → words; page.py runs these.
Then strips and contrast (for the reader), or samples and products (for a classifier).
"""

from paddle_mnist.pictures.conversion import to_sample
from paddle_mnist.pictures.decode import SUFFIXES, Picture

__all__ = ["SUFFIXES", "Picture", "to_sample"]
