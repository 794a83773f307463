from hypothesis import HealthCheck, settings

# The same cases on every run, and no check that depends on how busy the computer is.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")
