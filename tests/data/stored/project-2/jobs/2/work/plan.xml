<job_plan>
<unit><name>u1</name><command_line>--part 1</command_line><fpops_estimate>1e9</fpops_estimate>
<memory_bytes>1e6</memory_bytes><gpu_memory_bytes>1e6</gpu_memory_bytes><disk_bytes>1e6</disk_bytes>
<input><file>word</file><open_name>in</open_name></input>
<output><open_name>out</open_name><max_bytes>100</max_bytes></output></unit>
<unit><name>u2</name><command_line>--part 2</command_line><fpops_estimate>1e9</fpops_estimate>
<memory_bytes>1e6</memory_bytes><gpu_memory_bytes>1e6</gpu_memory_bytes><disk_bytes>1e6</disk_bytes>
<input><file>word</file><open_name>in</open_name></input>
<output><open_name>out</open_name><max_bytes>100</max_bytes></output></unit>
<unit><name>u3</name><command_line>--part 3</command_line><fpops_estimate>1e9</fpops_estimate>
<memory_bytes>1e6</memory_bytes><gpu_memory_bytes>1e6</gpu_memory_bytes><disk_bytes>1e6</disk_bytes>
<input><file>word</file><open_name>in</open_name></input>
<output><open_name>out</open_name><max_bytes>100</max_bytes></output></unit>
</job_plan>
