"""The Hopper kernels ask PTX for the order that they need.

Today's ptxas and GPUs keep that order unasked, so no run can show a missing scope or fence. This
reads the PTX, which a chapter's emulated program holds as text.
"""

import re
import unittest

from common.tests.programs import BIN

CLUSTERS = ("13_persistent_clusters", "14_decode", "23_tile_scheduling", "17_fp8_wgmma")
SYNCHRONISING = re.compile(rb"\b(?:mbarrier|fence|griddepcontrol|cp\.async\.bulk)\.[\w.:]+(?=[ ;])")
ACQUIRE, RELAXED, OWN_BLOCK = (
    f"mbarrier.try_wait.parity.{kind}.shared::cta.b64"
    for kind in ("acquire.cluster", "relaxed.cluster", "acquire.cta")
)


def kernels(chapter, steps=False):
    """The PTX of each of the chapter's own kernels, or of its steps, but none of the harness's."""
    entries = (BIN / f"{chapter}.cpu").read_bytes().split(b".entry ")[1:]
    named = ((entry.partition(b"(")[0], entry[: entry.find(b"\0")]) for entry in entries)
    return [ptx for name, ptx in named if b"harness_" not in name and (b"5steps" in name) == steps]


def instructions(chapter):
    return [one.decode() for kernel in kernels(chapter) for one in SYNCHRONISING.findall(kernel)]


def step_kernels():
    return [kernel for chapter in CLUSTERS for kernel in kernels(chapter, steps=True)]


@unittest.skipUnless((BIN / f"{CLUSTERS[0]}.cpu").exists(), "needs the emulated programs")
class Promises(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.code = {name: instructions(name) for name in CLUSTERS}

    def forms(self, chapter, pattern):
        return {one for one in self.code[chapter] if re.match(pattern, one)}

    def before(self, chapter, start, distance=1):
        """The instructions that stand at this distance before each one with this start."""
        code = self.code[chapter]
        return {code[i - distance] for i, one in enumerate(code) if one.startswith(start)}

    def test_an_arrival_at_another_block_has_the_clusters_scope(self):
        for chapter in CLUSTERS:
            self.assertEqual(
                self.forms(chapter, r"mbarrier\.arrive.*shared::cluster"),
                {"mbarrier.arrive.relaxed.cluster.shared::cluster.b64"},
            )

    def test_a_wait_for_another_block_has_the_clusters_scope(self):
        self.assertEqual(
            [self.forms(chapter, r"mbarrier\.try_wait") for chapter in CLUSTERS],
            [{ACQUIRE}, {ACQUIRE, RELAXED}, {ACQUIRE, RELAXED}, {ACQUIRE, OWN_BLOCK}],
        )

    def test_the_steps_arrive_and_wait_only_in_those_forms(self):
        used = {one.decode() for ptx in step_kernels() for one in SYNCHRONISING.findall(ptx)}
        self.assertEqual(
            {one for one in used if re.match(r"mbarrier\.(arrive.*shared::cluster|try_wait)", one)},
            {"mbarrier.arrive.relaxed.cluster.shared::cluster.b64", ACQUIRE, OWN_BLOCK},
        )

    def test_a_step_that_sends_bytes_to_another_block_waits_with_the_clusters_scope(self):
        senders = [ptx for ptx in step_kernels() if re.search(rb"\.multicast::|st\.async", ptx)]
        self.assertEqual([ACQUIRE.encode() in kernel for kernel in senders], [True] * 8)

    def test_a_proxy_fence_comes_before_the_copy_that_overwrites_the_scales(self):
        self.assertEqual(
            self.before("17_fp8_wgmma", "cp.async.bulk.shared::cluster.global", 2),
            {"fence.proxy.async.shared::cta"},
        )

    def test_an_fp16_gemm_lets_the_next_kernel_in_only_after_the_wait_for_the_last(self):
        for chapter in CLUSTERS[:3]:
            self.assertEqual(
                self.before(chapter, "griddepcontrol.launch_dependents"), {"griddepcontrol.wait"}
            )
