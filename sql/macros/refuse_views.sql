{# A view would hold calls that other tools lack, and would redo the work at every read. #}
{% macro _refuse_views(node=model) %}
    {% if execute and node and node.resource_type == "model" %}
        {% if node.config.materialized == "view" %}
            {{ exceptions.raise_compiler_error(
                "The model " ~ node.name ~ " would be a view that calls gemsql, which tools without gemsql cannot "
                ~ "read. Add {{ config(materialized='table') }} to " ~ model.name ~ "."
            ) }}
        {% elif node.config.materialized == "ephemeral" %}
            {% for reader in graph.nodes.values() if node.unique_id in reader.depends_on.get("nodes", []) %}
                {% do gemsql._refuse_views(reader) %}
            {% endfor %}
        {% endif %}
    {% endif %}
{% endmacro %}
