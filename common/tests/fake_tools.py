"""A scratch checkout with ./run and its scripts, on a machine whose tools are small stand-ins."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from common.tests.programs import ROOT

# What the scripts may take from the real machine.
UTILITIES = """bash basename cat cksum cp cut dirname env flock grep head ln mkdir mv nproc rm sed
sleep sort tail touch chmod"""

# The errors are worded as nvcc's are, and each release has the limits of the real one's headers.
NVCC = r"""
release=RELEASE glibc=$(getconf GNU_LIBC_VERSION) gcc=$(gcc --version)
older() { ! printf '%s\n' "$2" "$1" | sort -CV; }
clash() {
  echo "mathcalls.h(79): error: exception specification is incompatible with that of previous"
  echo "function \"$1\" (declared at line 2601 of crt/math_functions.h)"
  exit 2
}
case $1 in
  --version) echo "Cuda compilation tools, release $release, V$release.1" ;;
  --list-gpu-arch) printf 'compute_%s\n' 75 80 86 89 90 100 120 $(older $release 12.9 || echo 121)
    ;;
  *)
    echo "$0 $*" >>"$HOME/compiled"
    if ((gcc > 15)) && older $release 13.4 && [[ $* != *-allow-unsupported-compiler* ]]; then
      echo "error: #error -- unsupported GNU version! gcc versions later than 15 are not supported!"
      exit 1
    fi
    older ${glibc#* } 2.41 || ! older $release 13.0 ||
      grep -sq noexcept "${0%/bin/*}"/targets/*/include/crt/math_functions.h || clash cospi
    older ${glibc#* } 2.42 || ! older $release 13.2 || clash rsqrt
    ;;
esac
"""

# Stands for pip and for scripts/conda_install.py, and leaves what they would.
PYTHON = r"""
toolkit() { mkdir -p "$1/bin" "$1/lib" && sed "s/RELEASE/$2/" ~/nvcc >"$1/bin/nvcc" &&
  chmod +x "$1/bin/nvcc"; }
[[ $* != *--version ]] || exit 0
echo "$*" >>"$HOME/installed"
[[ ! -f ~/on_install ]] || source ~/on_install
if [[ $* =~ --target\ (.*)\ cuda-toolkit.*==([0-9]+\.[0-9]+) ]]; then
  toolkit "${BASH_REMATCH[1]}/nvidia/cu13" "${BASH_REMATCH[2]}"
elif [[ $* =~ --target\ (.*)\ cmake ]]; then
  mkdir -p "${BASH_REMATCH[1]}/cmake/data/bin"
  cp ~/cmake "${BASH_REMATCH[1]}/cmake/data/bin"
elif [[ $* =~ cuda-version=([0-9.]+) ]]; then
  toolkit "$2" "${BASH_REMATCH[1]}"
  mkdir -p "$2/targets/x/include/crt"
  echo 'extern __device_builtin__ double cospi(double x);' \
    >"$2/targets/x/include/crt/math_functions.h"
fi
"""

CMAKE = r"""
case $1 in
  --version) echo "cmake version 3.31.6" ;;
  --preset)
    echo "$*" >>"$HOME/configured"
    echo "CMAKE_CUDA_COMPILER:FILEPATH=$CUDACXX" >build/CMakeCache.txt
    touch build/compile_commands.json
    ;;
  --build)
    [[ ! -f ~/on_build ]] || source ~/on_build
    mkdir -p build/bin
    cp ~/chapter build/bin/draft && mv build/bin/draft build/bin/12_chapter
    ;;
esac
"""


class OnFakeMachine(unittest.TestCase):
    """The machine starts with g++ 11, glibc 2.35 and CMake, and with no GPU and no toolkit."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="fake machine ")
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name).resolve()
        self.checkout = self.home / "checkout"
        for folder in ("cmake", "scripts"):
            shutil.copytree(ROOT / folder, self.checkout / folder)
        for name in ("run", "CMakePresets.json"):
            shutil.copy(ROOT / name, self.checkout)
        # The real machine's toolkits must not be found.
        for name in ("scripts/toolkit.sh", "cmake/FindCompiler.cmake"):
            text = (self.checkout / name).read_text()
            self.assertIn(" /usr/local/cuda /opt/cuda", text)
            (self.checkout / name).write_text(text.replace(" /usr/local/cuda /opt/cuda", ""))
        (self.checkout / "chapters/12_chapter").mkdir(parents=True)
        (self.checkout / "chapters/12_chapter/CMakeLists.txt").touch()

        for name, text in {"nvcc": NVCC, "cmake": CMAKE, "chapter": "echo passed"}.items():
            self.script(name, text)
        for name, text in {"python3": PYTHON, "cmake": CMAKE, "make": "", "c++": ""}.items():
            self.script(f"bin/{name}", text)
        for name in UTILITIES.split():
            (self.home / "bin" / name).symlink_to(shutil.which(name))
        self.system()

    def script(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!{shutil.which('bash')}\n{text}\n")
        path.chmod(0o755)
        return path

    def system(self, glibc="2.35", gcc=11):
        self.script("bin/getconf", f"echo glibc {glibc}")
        for name in ("gcc", "g++"):
            self.script(f"bin/{name}", f"echo {gcc}")

    def gpu(self, capability, driver):
        answer = f'echo "{capability}$([[ $1 != *driver* ]] || echo , {driver}.54.15)"'
        self.script("bin/nvidia-smi", answer)

    def nvcc(self, release, folder="."):
        return self.script(f"{folder}/bin/nvcc", NVCC.replace("RELEASE", release))

    def log(self, name):
        """The lines that the stand-ins have added to `compiled`, `installed` or `configured`."""
        path = self.home / name
        return path.read_text().splitlines() if path.exists() else []

    def start(self, *command, **environment):
        return subprocess.Popen(
            command,
            cwd=self.checkout,
            env={"HOME": str(self.home), "PATH": str(self.home / "bin"), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def call(self, *command, status=0, **environment):
        """Returns what the command printed on both streams."""
        process = self.start(*command, **environment)
        output = "".join(process.communicate(timeout=60))
        self.assertEqual(process.returncode, status, output)
        return output
