"""The rules of `.importlinter` that import-linter has no contract for."""

from importlinter import Contract, ContractCheck, output


class _Listing(Contract):
    def check(self, graph, verbose):
        faults = sorted(self.faults(graph))
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)


class PrivateModules(_Listing):
    """An underscore keeps a module to the package that holds it. A path has one at most."""

    def faults(self, graph):
        for module in graph.modules:
            holder, _, private = module.partition("._")
            if "._" in private:
                yield f"{module} repeats the underscore"
            for importer in graph.find_modules_that_directly_import(module) if private else ():
                if not f"{importer}.".startswith(f"{holder}."):
                    yield f"{importer} -> {module}"


class OneWayFronts(_Listing):
    """The circles that pass through an `__init__`, which are not between siblings."""

    def faults(self, graph):
        for package in filter(graph.find_children, graph.modules):
            for importer in graph.find_modules_that_directly_import(package) & graph.find_upstream_modules(package):
                yield f"{importer} -> {package}"
