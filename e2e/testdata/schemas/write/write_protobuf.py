"""Writes shop.desc and the *.pb files with protoc, Protobuf's Python library and Confluent's serializer.

From the directory above, with grpcio-tools and confluent-kafka[protobuf] installed: python write/write_protobuf.py
"""
import pathlib
import subprocess
import sys
import tempfile

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

with tempfile.TemporaryDirectory() as generated:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=" + generated, "shop/order.proto", "shop/money.proto"]
    subprocess.run(protoc + ["--include_imports", "--descriptor_set_out=shop.desc"], check=True)
    sys.path.append(generated)
    from shop.order_pb2 import Order

order = Order(
    order_id=2**64 - 1, total={"cents": -1250, "currency": "€"}, status=Order.PAID, lines=[{"sku": "mug", "count": 2}, {}],
    stock={"mug": -3}, note={"value": ""}, account=0, token=b"\x00\xff", weight=0.1, deltas=[-1, 2],
)
order.placed.FromJsonString("2026-03-29T01:30:00.007Z")
order.term.FromMilliseconds(90500)
pathlib.Path("order.pb").write_bytes(order.SerializeToString())

registry = SchemaRegistryClient.new_client({"url": "mock://"})
for name, message in ("order", order), ("line", order.lines[0]):
    framed = ProtobufSerializer(type(message), registry)(message, SerializationContext("orders", MessageField.VALUE))
    pathlib.Path(name + "-framed.pb").write_bytes(framed)
