"""hashcat finds a password that we hashed."""

import hashlib
import hmac
import subprocess

import pytest

PASSWORD = b"cruller42"


def sha512crypt():
    """With the fewest rounds that the format allows."""
    return subprocess.check_output(
        ["openssl", "passwd", "-6", "-salt", "rounds=1000$saltsalt", PASSWORD], text=True).strip()


def wpa_pmkid():
    network, stations = b"bakery", (bytes(range(6)), bytes(range(6, 12)))
    key = hashlib.pbkdf2_hmac("sha1", PASSWORD, network, 4096, 32)
    pmkid = hmac.digest(key, b"PMK Name" + b"".join(stations), "sha1")[:16]
    return "WPA*01*" + "*".join(part.hex() for part in (pmkid, *stations, network)) + "***"


@pytest.mark.parametrize("mode, digest", [
    (0, hashlib.md5(PASSWORD).hexdigest), (100, hashlib.sha1(PASSWORD).hexdigest),
    (1400, hashlib.sha256(PASSWORD).hexdigest), (1800, sha512crypt), (22000, wpa_pmkid)])
def test_cracks(mode, digest, tmp_path, monkeypatch):
    for variable in "HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(variable, str(tmp_path))
    # Tuning itself for this mode takes hashcat minutes on the simulator.
    tuning = "--force -n 1 -u 64 -T 8".split() if mode == 1800 else []
    subprocess.run(["hashcat", "-m", str(mode), "-a", "3", "--quiet", "--hwmon-disable", *tuning,
                    "--outfile-format", "2", "-o", tmp_path / "found", digest(), "cruller?d?d"],
                   check=True, stdin=subprocess.DEVNULL)
    assert (tmp_path / "found").read_bytes() == PASSWORD + b"\n"
