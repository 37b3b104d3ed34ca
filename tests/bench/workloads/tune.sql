create temp table sales as select i as id, i % 97 as shop, (i * 7919) % 1000 as price from generate_series(1, 60000) i
select shop, sum(price), count(distinct price) from sales group by shop order by 2 desc, 1 limit 3
select count(*) from sales a where price > 990 and exists (select from sales b where b.id = a.price and b.shop < 50)
