-- Names the running query, for state that must last exactly as long as it does.
CREATE OR REPLACE TEMP MACRO _gem_query() AS concat_ws('|', current_connection_id(), current_query_id());
