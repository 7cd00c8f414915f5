<job_plan>
<unit>
<name>part_1</name>
<command_line>in out</command_line>
<fpops_estimate>1e9</fpops_estimate>
<memory_bytes>1</memory_bytes>
<gpu_memory_bytes>1</gpu_memory_bytes>
<disk_bytes>1</disk_bytes>
<input><file>a</file><open_name>in</open_name></input>
<output><open_name>out</open_name><max_bytes>9</max_bytes></output>
</unit>
</job_plan>
