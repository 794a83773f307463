"""A minimal Debian in a folder, with one ordinary user. Use it in a mount namespace of its own."""

import os
import shutil
import subprocess
from pathlib import Path

SUITE = "bookworm"
HOME = "/home/user"
USER_ID = 1000
_CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def run(*command, **options):
    """Returns standard output."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    words = " ".join(map(str, command))
    assert result.returncode == 0, f"{words} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


class BareRoot:
    def __init__(self, cache):
        """`cache` keeps the untouched root, and apt's downloads, from one run to the next."""
        base, self.path = cache / SUITE, cache / "root"
        self.home = self.inside(HOME)
        self.variables = {"HOME": HOME, "PATH": _PATH, "LANG": "C.UTF-8"}
        if not base.exists():
            draft = base.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            run("debootstrap", "--variant=minbase", SUITE, draft)
            draft.rename(base)
        (cache / "apt" / "partial").mkdir(parents=True, exist_ok=True)
        run("rm", "-rf", "--one-file-system", self.path)
        run("cp", "-a", base, self.path)
        self.mount("/proc", "/proc")
        self.mount("/dev", "/dev")
        self.mount("/sys", "/sys", read_only=True)
        run("mount", "-t", "tmpfs", "tmpfs", self.inside("/dev/shm"))
        self.mount(cache / "apt", "/var/cache/apt/archives")
        shutil.copy("/etc/resolv.conf", self.inside("/etc/resolv.conf"))
        self.as_root("useradd", "--create-home", "--uid", str(USER_ID), "user")

    def inside(self, path):
        return self.path / str(path).lstrip("/")

    def mount(self, source, target, read_only=False):
        self.inside(target).mkdir(parents=True, exist_ok=True)
        run("mount", "-o", "bind,ro" if read_only else "bind", source, self.inside(target))

    def as_root(self, *command):
        env = {"PATH": _PATH, "DEBIAN_FRONTEND": "noninteractive"}
        return run("chroot", self.path, *command, env=env)

    def apt(self, *arguments):
        quick = "Dpkg::Options::=--force-unsafe-io"
        self.as_root("apt-get", "--yes", "--no-install-recommends", "-o", quick, *arguments)

    def trust_what_this_computer_trusts(self):
        """For a network that has certificates of its own."""
        shutil.copy(Path("/", _CERTIFICATES), self.inside(_CERTIFICATES))

    def user_command(self, *command):
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        user = f"--userspec={USER_ID}:{USER_ID}"
        return ["chroot", user, self.path, "env", "-i", f"--chdir={HOME}", *variables, *command]

    def as_user(self, *command):
        return run(*self.user_command(*command))

    def pythons(self):
        """Debian's packages of Python, and any on PATH."""
        packages = self.as_root("dpkg-query", "--show", "--showformat=${Package} ").split()
        programs = [p.name for d in _PATH.split(":") for p in self.inside(d).glob("python*")]
        return [name for name in packages if "python" in name] + programs

    def forget_cached_files(self):
        """Has the kernel drop them from memory, as after a restart of the computer."""
        os.sync()
        for top in ("opt", "usr", "home"):
            for folder, _, names in os.walk(self.path / top):
                for path in (Path(folder, name) for name in names):
                    if not path.is_symlink() and path.is_file():
                        with path.open("rb") as file:
                            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
