{{ gemsql.enrich(ref('products'), ref('product_sheets')) }}
