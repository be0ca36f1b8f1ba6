import subprocess
import sys


def test_a_spark_connect_client_can_import_gemsql():
    """Its pyspark has no SparkFiles."""
    subprocess.run([sys.executable, "-c", "import pyspark; del pyspark.SparkFiles; import gemsql.spark"], check=True)
