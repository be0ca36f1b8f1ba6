import signal

from hypothesis import HealthCheck, settings

pytest_plugins = ["fixtures.customers", "fixtures.example_shop", "fixtures.generated_shops"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
