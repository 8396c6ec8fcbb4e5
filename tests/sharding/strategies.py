"""Random meshes and layouts."""

from hypothesis import strategies as st

from tftypes.sharding import Layout, Mesh

shapes = st.lists(st.integers(0, 7), max_size=3).map(tuple)
meshes = st.lists(st.integers(1, 3), min_size=1, max_size=3).map(lambda sizes: Mesh(zip("zam", sizes, strict=False)))


@st.composite
def layouts(draw, rank, mesh=None):
    """Each mesh dimension cuts one axis or none, so an axis may have several."""
    mesh = mesh or draw(meshes)
    axes = [[] for _ in range(rank + 1)]
    for dim in draw(st.permutations(list(mesh.dims))):
        axes[draw(st.integers(0, rank))].append(dim)
    return Layout(axes[:rank], mesh)
