from api_types import TYPES_FILE, generate_types


def test_typescript_types_match_the_openapi_document():
    assert TYPES_FILE.read_text() == generate_types(), "run ./dev generate and commit the result"
