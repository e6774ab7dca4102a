# mypy: ignore-missing-imports, disable-error-code="import-not-found, import-untyped"
"""A Modbus TCP server on the host and port that are its arguments. pymodbus encodes its values."""

import sys

from pymodbus.constants import Endian
from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.payload import BinaryPayloadBuilder
from pymodbus.server import StartTcpServer


def unit(number: int) -> object:
    holding = BinaryPayloadBuilder(byteorder=Endian.Big, wordorder=Endian.Big)
    holding.add_16bit_uint(number)
    holding.add_16bit_int(-425)
    holding.add_32bit_float(21.3)
    holding.add_64bit_int(-(2**40))
    holding.add_string("pump")
    inputs = BinaryPayloadBuilder(byteorder=Endian.Big, wordorder=Endian.Little)
    inputs.add_32bit_uint(70_000)
    return ModbusSlaveContext(
        hr=ModbusSequentialDataBlock(0, holding.to_registers() + list(range(10, 300))),
        ir=ModbusSequentialDataBlock(0, inputs.to_registers()),
        co=ModbusSequentialDataBlock(0, [i == 9 for i in range(16)]),
        di=ModbusSequentialDataBlock(0, [True]),
        zero_mode=True,
    )


StartTcpServer(
    context=ModbusServerContext(slaves={1: unit(1), 2: unit(2)}, single=False),
    address=(sys.argv[1], int(sys.argv[2])),
    allow_reuse_address=True,
)
