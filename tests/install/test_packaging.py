"""The checks of a release, the descriptions of the packages, and where tools/dev gets its own packages."""

import os
import re
import shutil
import subprocess
import tarfile
from email.parser import BytesParser

import pytest
import release
import wheel_backend
from conftest import BUILD, CXX, folder_with_only
from wheel_backend import ROOT

IS_SELF_CONTAINED = "TILEVM_SELF_CONTAINED:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


@pytest.mark.skipif(not IS_SELF_CONTAINED, reason="this build uses the system's libraries")
def test_a_self_contained_installation_needs_only_glibc(installed):
    assert release.unmet_needs(installed) == []


@pytest.mark.parametrize(
    "library, version, needs",
    [
        ("libm.so.6", "GLIBC_2.28", []),
        ("libm.so.6", "GLIBC_2.3.4", []),
        ("libm.so.6", "GLIBC_2.29", ["GLIBC_2.29"]),
        ("libm.so.6", "GLIBC_ABI_DT_RELR", ["GLIBC_ABI_DT_RELR"]),
        ("libgcc_s.so.1", "GCC_12.0.0", ["GCC_12.0.0"]),
        ("libz.so.1", "ZLIB_1.2.0", ["libz.so.1"]),
    ],
)
def test_a_release_is_refused_for_what_an_old_system_lacks(tmp_path, library, version, needs):
    (tmp_path / "prefix").mkdir()
    (tmp_path / "versions").write_text(f"{version} {{ global: *; }};")

    def link(source, *flags):
        command = [CXX, "-shared", "-fPIC", "-nostdlib", *flags, "-x", "c", "-"]
        subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)

    link("void f(void) {}", f"-Wl,-soname,{library},--version-script=versions", "-o", "system.so")
    link("void f(void); void g(void) { f(); }", "-Wl,--no-as-needed", "system.so", "-o", "prefix/ours.so")
    assert release.unmet_needs(tmp_path / "prefix") == [f"ours.so needs {need}" for need in needs]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="a source distribution is made from a git checkout")
def test_the_source_distribution_has_reliable_metadata(tmp_path):
    with tarfile.open(tmp_path / wheel_backend.build_sdist(str(tmp_path))) as archive:
        assert f"{wheel_backend.NAME}/pyproject.toml" in archive.getnames()
        metadata = BytesParser().parse(archive.extractfile(f"{wheel_backend.NAME}/PKG-INFO"))
    # The specification of source distributions asks for 2.2 or later.
    assert tuple(map(int, metadata["Metadata-Version"].split("."))) >= (2, 2)


def test_the_conda_recipe_has_the_version_of_the_project():
    recipe = (ROOT / "packaging/conda/recipe.yaml").read_text()
    assert re.findall(r"^  version: (\S+)", recipe, re.MULTILINE) == [wheel_backend.project_field("VERSION")]


@pytest.fixture
def setup_without_root(tmp_path):
    """Runs `tools/dev setup` in a copy of the checkout, with scripts in place of the package managers."""
    checkout = tmp_path / "my checkout"
    for path in "tools/dev", "tools/packages.sh", "packaging/environment.yml":
        (checkout / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, checkout / path)
    programs = folder_with_only(tmp_path / "bin", "bash cat dirname env grep id mkdir rm sed uname".split())

    def run(**scripts):
        for name, text in scripts.items():
            path = programs / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{text}\n")
            path.chmod(0o755)
        command = [checkout / "tools/dev", "setup"]
        return subprocess.run(command, env={"PATH": os.fspath(programs)}, capture_output=True, text=True)

    return run


def test_setup_says_what_is_missing(setup_without_root):
    result = setup_without_root(apt_get="exit 100", dpkg_query='[ "$4" = lld-19 ] || printf installed')
    assert result.returncode == 1
    assert ": lld-19\n" in result.stderr and "micromamba, mamba or conda on PATH" in result.stderr


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_setup_turns_to_conda_forge_once(setup_without_root, tmp_path, manager):
    result = setup_without_root(**{manager: 'mkdir "$5"; echo "$@"'})
    assert result.returncode == 0
    environment = f"{tmp_path}/my checkout/.tilevm-conda"
    assert f" {environment} --override-channels --channel conda-forge " in result.stderr
    assert " llvmdev=19 " in result.stderr and "nodefaults" not in result.stderr
    again = setup_without_root()
    assert (again.returncode, again.stderr) == (0, "")
