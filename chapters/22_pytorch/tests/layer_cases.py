"""What the swapped layer must do, on the GPU and with the stand-in for the kernels alike."""

import itertools

import torch
from transformers import GraniteConfig
from transformers.models.granite.modeling_granite import GraniteDecoderLayer

from kernel_ladder.references import relative_error
from llama_layer import model
from llama_layer.layer import LadderLayer, Swaps, swapped


class Cases:
    device = "cpu"

    def test_the_swapped_layer_computes_what_the_stock_one_does(self):
        torch.manual_seed(1)
        sizes = dict(zip(model.LLAMA_3_1_8B, (256, 640, 4, 2)))
        stock = model.stock_layer(sizes, torch.float16, torch.device(self.device))
        hidden, positions = model.inputs(stock, 19)
        expected = stock(hidden, position_embeddings=positions)
        self.assertGreater(relative_error(hidden, expected), 0.5)
        for swaps in itertools.starmap(Swaps, itertools.product((False, True), repeat=4)):
            with self.subTest(swaps), torch.no_grad():
                got = swapped(stock, swaps)(hidden, position_embeddings=positions)
                self.assertLess(relative_error(got, expected), 2e-3)

    def test_a_layer_of_another_family_is_refused(self):
        config = GraniteConfig(hidden_size=64, intermediate_size=64, residual_multiplier=0.25)
        with self.assertRaisesRegex(TypeError, "but got a GraniteDecoderLayer"):
            LadderLayer(GraniteDecoderLayer(config, 0), Swaps())
