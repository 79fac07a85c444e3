import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import status_code_conformance


def test_no_request_that_the_document_suggests_breaks_the_api(console, root):
    schema = schemathesis.openapi.from_url(f"{console.url}/api/v1/openapi.json")
    operations = [each.ok() for each in schema.get_all_operations()]
    assert len(operations) >= 10
    for operation in operations:
        for mode in schemathesis.GenerationMode:

            @seed(1)
            @settings(max_examples=20, deadline=None, database=None, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def check(case):
                response = case.call(base_url=console.url, headers={"Authorization": f"Bearer {root.token}"})
                case.validate_response(response, checks=[not_a_server_error, status_code_conformance])

            check()
