"""How tensors lie on a mesh of devices, who saves which slice, and who reads which. Needs no other package."""

from tftypes._slices.layout import Layout
from tftypes._slices.mesh import LayoutError, Mesh
from tftypes.sharding._restore_plan import Read, RestorePlan, plan_restore
from tftypes.sharding._save_ops import SaveOp, device_suffix, group_save_ops
from tftypes.sharding._save_plan import SavePlan, plan_save

__all__ = [
    "Layout",
    "LayoutError",
    "Mesh",
    "Read",
    "RestorePlan",
    "SaveOp",
    "SavePlan",
    "device_suffix",
    "group_save_ops",
    "plan_restore",
    "plan_save",
]
