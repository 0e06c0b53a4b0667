"""Measures how fast the server masks text artifacts of ordinary and of worst-case content."""

from collections.abc import Iterator
from functools import partial

from figures import Figure, Quantity, measure_rounds
from harness import Server, start_temporary_server
from timing import measure_milliseconds

# Each artifact repeats one of these. The last ones would make a search quadratic if it rescanned.
FRAGMENTS = {
    "stack trace": "\tat org.example.shop.CartService.checkout(CartService.java:42)\n",
    "go test log": "--- PASS: TestCart/adds_an_item (0.00s)\n    cart_test.go:9: key=7 path=/a\n",
    "environment dump": "HOME=/home/ci\nLANG=C.UTF-8\nDB_PASSWORD=Zq8x7Lm2Pw4Rt9Kd\n",
    "nested names": "my_key=",
    "unclosed elements": ":token>",
    "commands on one line": "curl mysql --token Zq8x7Lm2 ",
    "token prefixes": "eyJabcdefg-ghp_abcdefghijklmnopqrstuvwxyz-",
}


def upload_text(server: Server, content: bytes, content_type: str) -> None:
    target = f"/api/v1/artifacts?project=shop&content_type={content_type}"
    if (status := server.request("POST", target, content).status) != 201:
        raise RuntimeError(f"POST {target} returned status {status}")


def measure_masking(size_bytes: int) -> Iterator[Figure]:
    with start_temporary_server() as server:
        upload_text(server, b"password=1", "text/plain")  # Compiles the patterns.
        for name, fragment in FRAGMENTS.items():
            for byte_count in (size_bytes, 10 * size_bytes):
                content = fragment.encode() * (byte_count // len(fragment))
                masked_ms, unmasked_ms = (
                    measure_milliseconds(partial(upload_text, server, content + suffix, media_type))
                    for suffix, media_type in [(b"", "text/plain"), (b" ", "image/png")]
                )
                yield Figure(
                    f"{byte_count:,} bytes of {name}",
                    Quantity(masked_ms, "{} ms"),
                    Quantity(unmasked_ms, "unmasked, {} ms"),
                )


def run(quick: bool) -> None:
    measure_rounds(partial(measure_masking, 20_000 if quick else 2_000_000))
