"""`dissensus info`."""


def info() -> None:
    """Print the version, instruction set, threads and extras."""
    import re
    from importlib import metadata

    import dissensus.kernels  # noqa: F401  It applies DISSENSUS_ISA.
    from dissensus import _core

    def installed(package: str) -> bool:
        return any(metadata.distributions(name=package))

    extras: dict[str, bool] = {}
    for requirement in metadata.requires("dissensus") or []:
        if found := re.match(r"([\w.-]+).*extra == ['\"](.+)['\"]", requirement):
            extras[found[2]] = extras.get(found[2], True) and installed(found[1])
    states = (f"{name} ({'installed' if ok else 'not installed'})" for name, ok in extras.items())

    print(f"version          {metadata.version('dissensus')}")
    print(f"instruction set  {_core.level()} (this CPU has {', '.join(_core.supported_levels())})")
    print(f"threads          {_core.available_threads()}")
    print(f"extras           {', '.join(states)}")
