{# A Jinja value as a SQL constant, so that users' names and text stay text. #}
{% macro _constant(value) -%}
    {%- if value is none -%} null
    {%- elif value is number -%} {{ value }}
    {%- elif value is string -%} '{{ value | replace("'", "''") }}'
    {%- else -%} [{% for item in value %}{{ gemsql._constant(item) }}{{ ", " if not loop.last }}{% endfor %}]
    {%- endif -%}
{%- endmacro %}

{# adapter.quote does not double the quotes inside a name. #}
{% macro _identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}

{# Named arguments to append to a call. Those that are none keep the SQL function's default. #}
{% macro _named(arguments) -%}
    {%- for name, value in arguments.items() if value is not none -%}
        , {{ gemsql._identifier(name) }} := {{ gemsql._constant(value) }}
    {%- endfor -%}
{%- endmacro %}

{% macro _list(names) %}
    {{ return([names] if names is string else names | list) }}
{% endmacro %}

{% macro _share(value) %}
    {% if value is not number or not 0 <= value <= 1 %}
        {{ exceptions.raise_compiler_error("at_least is a share from 0 to 1, such as 0.9, not " ~ value ~ ".") }}
    {% endif %}
    {{ return(value) }}
{% endmacro %}
