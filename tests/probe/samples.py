"""Made-up output in the formats of npu-smi and of CANN's chip files."""

RULE = "+" + "=" * 20 + "+" + "=" * 15 + "+" + "=" * 40 + "+"
PROCESSES = """\
| NPU     Chip       | Process id    | Process name     | Process memory(MB)  |
| 0       0          | 4711          | python           | 512                 |
"""


def info_table(rows, second_heading="Chip"):
    heading = f"""\
| npu-smi 24.1.0                   Version: 24.1.0                            |
| NPU   Name         | Health        | Power(W)  Temp(C)  Hugepages-Usage(page)|
| {second_heading:<18} | Bus-Id        | AICore(%) Memory-Usage(MB) HBM-Usage(MB)|
"""
    return heading + "".join(f"{RULE}\n{row}" for row in rows) + f"{RULE}\n{PROCESSES}"


def chip_rows(card, name, health="OK", memory="0    / 0   51234/ 65536", ids="0", bus="0000:C1:00.0"):
    return f"| {card:<5} {name:<12} | {health:<13} | 90.1  40  0    / 0 |\n| {ids:<18} | {bus:<13} | 3  {memory} |\n"


def a2_info(*names):
    return info_table([chip_rows(card, name) for card, name in enumerate(names)])


def board(**lines):
    return "".join(f"\t{key.replace('_', ' '):<30} : {value}\n" for key, value in lines.items())


A3_INFO = info_table(
    [chip_rows(card, "Ascend910", ids=f"{chip}     {2 * card + chip}") for card in (0, 1) for chip in (0, 1)],
    "Chip  Phy-ID",
)
A3_CARD_BOARD = board(NPU_ID=0, Product_Name="X", PCI_Device_ID="0xD803")
A3_CHIP_BOARD = board(NPU_ID=0, NPU_Name=9392, Chip_ID=0, Chip_Name="Ascend910")
A950_INFO = """\
| NPU ID | Name        | Health        | Power(W)    Temp(C)          Hugepages-Usage(page) |
|        |             | Bus-Id        | NPU Util(%) Memory-Usage(MB) HBM-Usage(MB)         |
| 2      | Ascend950PR | OK            | 210.0       44               0     / 0             |
|        |             | NA            | 0           0     / 0        100455/ 114688        |
"""
A950_BOARD = board(NPU_ID=2, NPU_Name="957b", Chip_Name="Ascend950PR", PCI_Device_ID="0xD806")
DUO_INFO = info_table(
    [
        chip_rows(8, "310P3", memory="1500 / 44280", ids="0     0"),
        chip_rows(8, "310P3", "Warning", "900 / 43693", "1  1"),
    ],
    "Chip    Device",
)
A2_MAP = "\tNPU ID   Chip ID   Chip Logic ID   Chip Name\n\t3   0   0   Ascend 910B2\n\t3   1   -   Mcu\n"
A3_MAP = """\
\tNPU ID   Chip ID   Chip Logic ID   Chip Phy-ID   Chip Name
\t-1       0         -               -             Mcu
\t2        0         0               4             Ascend910
\t2        1         1               5             Ascend910
"""
A950_MAP = "\tNPU ID   Slot ID   Chip ID   Chip Phy-ID   Chip Name\n\t1   7   0   3   Ascend950DT\n"
CARD_LIST = board(Total_Count=1) + board(NPU_ID=3, Chip_Count=2)

IN_USE = "dcmi model initialized failed, because the device is used. ret is -8020\n"
INIT_FAILED = "dcmi module initialize failed. ret is -8005\n"
BOARD_UNKNOWN = "npu get board type failed. ret is -9005\n"
NO_LIBRARY = "npu-smi: error while loading shared libraries: libdcmi.so: cannot open shared object file: No such file\n"


def chip_file(soc="Ascend910B3", family="Ascend910B", core_types="CubeCore,VectorCore", l1_size=524288):
    return f"""\
[version]
SoC_version={soc}
Short_SoC_version={family}

[SoCInfo]
ai_core_cnt=8
cube_core_cnt=20
vector_core_cnt=40
memory_size=
l2_size=201326592
core_type_list={core_types}

[AICoreSpec]
cube_freq=1800
l0_a_size=65536
l0_b_size=65536
l0_c_size=131072
l1_size={l1_size}
ub_size=196608

[VectorCoreSpec]
ub_size=262144

[DtypeMKN]
Default=16,16,16
"""
