"""`accelerate` with the real kernels."""

import needs

needs.gpu("transformers")

import unittest

import accelerate_cases
import experts_cases
import torch

import kernel_ladder as kl


class OnGpu(experts_cases.Cases, unittest.TestCase):
    device = "cuda"
    compiler = "inductor"

    def test_a_graph_with_a_static_cache_sees_new_tokens_and_weights(self):
        stock, ours = self.pair()
        token, cache = torch.ones_like(self.tokens[:, -1:]), self.static_cache(ours)
        # A mask of four dimensions is used as it is, so nothing in the graph waits for the GPU.
        mask = (torch.arange(16, device="cuda") < 9).expand(2, 1, 1, 16).contiguous()
        options = {"attention_mask": mask, "position_ids": torch.full((1, 1), 8, device="cuda")}
        ours(token, past_key_values=self.static_cache(ours), **options)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            got = ours(token, past_key_values=cache, **options).logits
        token.copy_(self.tokens[:, -1:])
        for model in (stock, ours):
            model.model.layers[-1].mlp.up_proj.weight.neg_()
        graph.replay()
        self.assert_close(got, stock(self.tokens).logits[:, -1:])

    def test_a_graph_of_a_block_of_experts_follows_the_routing(self):
        for family in accelerate_cases.EXPERTS:
            stock, ours = (model.model.layers[0].mlp for model in self.pair(family))
            x, graph = torch.zeros(2, 9, 128, device="cuda").half(), torch.cuda.CUDAGraph()
            ours(x)
            with torch.cuda.graph(graph):  # A capture fails if anything waits for the GPU.
                got = ours(x)
            for _ in range(2):
                x.normal_()
                graph.replay()
                self.assertTrue(torch.equal(got, ours(x)))
                self.assert_close(got, stock(x))

    def test_memory_grows_by_less_than_a_layer_and_comes_back(self):
        model = self.stock(num_hidden_layers=4)
        layer = accelerate_cases.stored_bytes(model.model.layers[0])
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        kl.accelerate(model)
        self.assertLess(torch.cuda.max_memory_allocated() - before, layer)
        self.assertLessEqual(torch.cuda.memory_allocated(), before)
